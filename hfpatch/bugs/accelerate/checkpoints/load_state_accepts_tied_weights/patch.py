"""save_state() writes one name of each tied weight, and load_state() then misses the others."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from accelerate import checkpointing
from accelerate.utils import id_tensor_storage
from torch import nn

from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.handle import Call, Patch


class _Completing(NamedTuple):
    """Stands between the file and a model. load_accelerator_state() uses nothing else of a model."""

    model: nn.Module
    patch: Patch

    def load_state_dict(self, saved: dict[str, Any], **options: Any) -> Any:
        tied = _tied_to_saved(self.model, saved) if options.get("strict", True) else {}
        if tied:
            saved.update(tied)
            self.patch.fired()
        return self.model.load_state_dict(saved, **options)


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(checkpointing, "load_model"), "safetensors loads the model, tied weights included")

    @patch.wrap(LOAD_STATE, stage=Resuming.MODELS)
    def load_accelerator_state(call: Call) -> Any:
        return call.proceed(models=[_Completing(model, patch) for model in call.models])


def _saved_tensors(model: nn.Module) -> dict[str, torch.Tensor]:
    """Not from state_dict(), which would run the user's hooks once more."""
    return {
        f"{prefix}.{name}" if prefix else name: tensor
        for prefix, module in model.named_modules(remove_duplicate=False)
        for name, tensor in (*module._parameters.items(), *module._buffers.items())
        if tensor is not None and not tensor.is_meta and name not in module._non_persistent_buffers_set
    }


def _tied_to_saved(model: nn.Module, saved: dict[str, Any]) -> dict[str, torch.Tensor]:
    """A value for each missing name whose memory a saved one fills. What is really lost stays missing."""
    own = _saved_tensors(model)
    if own.keys() <= saved.keys():
        return {}
    kept = {id_tensor_storage(own[name]): name for name in own if name in saved}
    tied = {}
    for name, tensor in own.items():
        storage = None if name in saved else id_tensor_storage(tensor)
        if storage is None or storage not in kept:
            continue
        twin = own[kept[storage]]
        if _view(twin) == _view(tensor):
            tied[name] = saved[kept[storage]]
        elif twin.numel() * twin.element_size() == storage[-1]:  # loading the twin fills the whole storage
            tied[name] = tensor.detach()
    return tied


def _view(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype
