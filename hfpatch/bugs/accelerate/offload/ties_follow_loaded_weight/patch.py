"""When a checkpoint holds one name of a tied group, the others stay empty, or even replace the loaded one."""

from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, Loading
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    if hasattr(modeling, "FindTiedParametersResult"):  # from here on, a load ends by tying again
        _choose_loaded(patch)
    else:
        _tie_after_load(patch)
        if hasattr(modeling, "retie_parameters"):
            _choose_loaded_of_pair(patch)


def _choose_loaded(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:retie_parameters")
    def retie_parameters(call: Call) -> Any:
        model, groups = call.model, [list(group) for group in call.tied_params]
        # The installed version gives the whole group the weight of its first name.
        ordered = [sorted(group, key=lambda name: _is_empty(model, name)) for group in groups]
        if any(before[:1] != after[:1] for before, after in zip(groups, ordered)):
            patch.fired()
        return call.proceed(tied_params=ordered)


def _choose_loaded_of_pair(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:retie_parameters")
    def retie_parameters(call: Call) -> Any:
        model, tied_params = call.model, call.tied_params
        # After dispatch_model() has offloaded the first name, this version would empty the second too.
        pairs = [sorted(pair, key=lambda name: _is_empty(model, name)) for pair in tied_params.items()]
        if [first for first, _ in pairs] == list(tied_params):
            return call.proceed()
        patch.fired()
        for source, other in pairs:
            call.proceed(tied_params={source: other})
        return None


def _tie_after_load(patch: Patch) -> None:
    @patch.wrap(LOAD_CHECKPOINT, stage=Loading.TIES)
    def load_checkpoint_in_model(call: Call) -> Any:
        model = call.model
        groups = [{name: tensor_at(model, name) for name in group} for group in tied_groups(model)]
        result = call.proceed()
        for before in groups:
            loaded = next((name for name in before if not _is_empty(model, name)), None)
            source: Any = None if loaded is None else tensor_at(model, loaded)
            for path in before if source is not None else ():
                tensor: Any = tensor_at(model, path)
                # A name that has other values keeps them: they may come from an earlier load.
                if tensor is not source and (tensor is before[path] if tensor.is_meta else _are_equal(tensor, source)):
                    patch.fired() if tensor.is_meta else patch.acted()  # equal ones differ only once they are trained
                    owner, _, name = path.rpartition(".")
                    model.get_submodule(owner)._parameters[name] = source
        return result


def _is_empty(model: nn.Module, name: str) -> bool:
    return bool(getattr(tensor_at(model, name), "is_meta", False))


def _are_equal(first: torch.Tensor, second: torch.Tensor) -> bool:
    alike = (type(first), first.device, first.dtype) == (type(second), second.device, second.dtype)
    return alike and torch.equal(first, second)
