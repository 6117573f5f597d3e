"""transformers 5 builds a model on the meta device, and expects `_init_weights` to fill in every buffer afterwards."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Collection, Iterator

import torch

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch


def keep_constructor_values(patch: Patch, is_old_class: Callable[[Any], bool], is_old: Callable[[Any], bool]) -> None:
    from transformers import initialization  # from version 5

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.get_init_context")
    def init_context(call: Call) -> Any:
        """The weights stay uninitialized, so that their memory is never touched."""
        contexts = call.proceed()
        if not is_old_class(call.cls):
            return contexts
        patch.acted()
        return [initialization.no_init_weights() if isinstance(each, torch.device) else each for each in contexts]

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._move_missing_keys_from_meta_to_device")
    def move_missing(call: Call) -> Any:
        with _keeping_computed_tensors(call.self, call.missing_keys) if is_old(call.self) else contextlib.nullcontext():
            return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._initialize_missing_keys")
    def initialize_missing(call: Call) -> Any:
        with _keeping_loaded_weights(call.self) if is_old(call.self) else contextlib.nullcontext():
            return call.proceed()


def lost_tensors(model: Any) -> list[str]:
    """What the user's modules have computed in their constructors on the meta device, and no checkpoint holds."""
    return [
        f"{prefix}.{name}".lstrip(".")
        for prefix, module in model.named_modules()
        if is_foreign(type(module))
        for name in (*module._non_persistent_buffers_set, *vars(module))
        if isinstance(tensor := module._buffers.get(name, vars(module).get(name)), torch.Tensor) and tensor.is_meta
    ]


@contextlib.contextmanager
def _keeping_computed_tensors(model: Any, missing: Collection[str]) -> Iterator[None]:
    """Around the step that gives each buffer, and each weight that the checkpoint lacks, new and empty memory."""
    tensors = {**dict(model.named_buffers()), **{name: model.get_parameter_or_buffer(name) for name in missing}}
    yield
    with torch.no_grad():
        for name, before in tensors.items():
            after = model.get_parameter_or_buffer(name)
            if after is not before and not before.is_meta and before.shape == after.shape:
                after.copy_(before)


@contextlib.contextmanager
def _keeping_loaded_weights(model: Any) -> Iterator[None]:
    """Around `_init_weights`. An old one writes to `.data`, past the guard that spares what was loaded."""
    tied = {id(model.get_parameter_or_buffer(name)) for name in model.all_tied_weights_keys}
    kept = []
    for module in model.modules():
        own = [each for each in module.parameters(recurse=False) if id(each) not in tied]
        loaded = [each for each in own if getattr(each, "_is_hf_initialized", False)]
        if len(loaded) == len(own) and not any(each.is_meta for each in module.buffers(recurse=False)):
            module._is_hf_initialized = bool(own) or is_foreign(type(module)) or not module._buffers
            continue
        kept += [(each, each.detach().clone()) for each in loaded]
        if own and type(module).__module__.startswith("torch.") and hasattr(module, "reset_parameters"):
            module.reset_parameters()  # what its constructor would have done
    yield
    with torch.no_grad():
        for weight, value in kept:
            weight.copy_(value)
