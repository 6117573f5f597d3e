"""With a device map, load_checkpoint_in_model() fails on a key that the model lacks. Without one, it skips it."""

from __future__ import annotations

from typing import Any, Callable

from torch import nn

from hfpatch.bugs.accelerate.device_maps._merged_plan import device_in
from hfpatch.bugs.accelerate.offload._loads import current_load, reads_with_torch, tensor_at
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, with_argument


def apply(patch: Patch) -> None:
    current = current_load(patch, lambda load: not load["strict"])

    def skips(*names: str) -> list[str]:
        load = current()
        if load is None:
            return []
        # Without its SCB, the scale of an 8-bit weight, the weight is garbage: the release decides about that.
        extra = [name for name in names if "SCB" not in name and tensor_at(load["model"], name) is None]
        if extra:
            patch.fired()
            patch.warn_once(f"{type(load['model']).__name__} has no place for these, so they are not loaded: {extra}")
        return extra

    if reads_with_torch():
        _skip_one_by_one(patch, skips)
        return

    @patch.wrap("accelerate.utils.modeling:load_state_dict")
    def load_state_dict(original: Original, *args: Any, **kwargs: Any) -> Any:
        tensors = original(*args, **kwargs)
        for name in skips(*tensors) if current() else ():
            del tensors[name]
        return tensors


def _skip_one_by_one(patch: Patch, skips: Callable[[str], list[str]]) -> None:
    @patch.wrap("accelerate.utils.modeling:set_module_tensor_to_device")
    def set_tensor(original: Original, module: nn.Module, tensor_name: str, *args: Any, **kwargs: Any) -> Any:
        return None if skips(tensor_name) else original(module, tensor_name, *args, **kwargs)

    @patch.wrap("accelerate.utils.offload:offload_weight")
    def offload_weight(original: Original, weight: Any, weight_name: str, *args: Any, **kwargs: Any) -> Any:
        return (
            argument(args, kwargs, 1, "index") if skips(weight_name) else original(weight, weight_name, *args, **kwargs)
        )

    @patch.wrap("accelerate.utils.modeling:load_checkpoint_in_model")
    def load_checkpoint_in_model(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        device_map = argument(args, kwargs, 1, "device_map")
        # A key outside the map fails before it gets that far. If the map is complete, only such keys use the default.
        if device_map is not None and all(device_in(device_map, name) is not None for name in model.state_dict()):
            args, kwargs = with_argument(args, kwargs, 1, "device_map", {"": "cpu", **device_map})
        return original(model, *args, **kwargs)
