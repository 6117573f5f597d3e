"""With a device map, load_checkpoint_in_model() fails on a key that the model lacks. Without one, it skips it."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Mapping

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import device_in, saved_tensors, tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import (
    LOAD_CHECKPOINT,
    OFFLOAD_WEIGHT,
    READ_SHARD,
    SET_TENSOR,
    Loading,
    Setting,
)
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.bugs.accelerate.offload._loads import reads_with_torch
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


class _Keys:
    """What one load has found in its checkpoint."""

    def __init__(self, model: nn.Module) -> None:
        self._model, self._groups = model, tied_groups(model)
        self._loaded: set[str] = set()
        self.skipped: dict[str, Any] = {}  # with their shapes

    def skips(self, name: str, value: Any) -> bool:
        # Without its SCB, the scale of an 8-bit weight, the weight is garbage: accelerate decides about that.
        if "SCB" in name or tensor_at(self._model, name) is not None:
            self._loaded.add(name)
            return False
        if value is not None or name not in self.skipped:
            self.skipped[name] = getattr(value, "shape", None)
        return True

    def needed(self) -> str | None:
        """A skipped key that may hold what the model still lacks: under "module.", or as weight norm's halves."""
        filled = self._loaded.union(*(group for group in self._groups if not self._loaded.isdisjoint(group)))
        missing = [(name, tensor) for name, tensor in saved_tensors(self._model) if name not in filled]
        alike = {(name.rpartition(".")[2], tensor.shape) for name, tensor in missing}
        # Old checkpoints lack the buffers that a model computes, so a missing one alone means nothing.
        any_key = next(iter(self.skipped)) if any(isinstance(each, nn.Parameter) for _, each in missing) else None
        return next((key for key, shape in self.skipped.items() if (key.rpartition(".")[2], shape) in alike), any_key)


_current: ContextVar[_Keys | None] = ContextVar("keys", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_CHECKPOINT, stage=Loading.KEYS)
    def load_checkpoint_in_model(call: Call) -> Any:
        if call.device_map is None or call.get("strict"):
            return call.proceed()
        keys = _Keys(call.model)
        with holding(_current, keys):
            result = call.proceed(device_map=_with_default(call.model, call.device_map))
        needed = keys.needed() if keys.skipped else None
        if needed is not None:
            _refuse(call, needed)
        if keys.skipped:
            patch.fired()
            patch.warn_once(f"{type(call.model).__name__} has no place for {list(keys.skipped)}: they are not loaded")
        return result

    def skips(name: str, value: Any) -> bool:
        keys = _current.get()
        return keys is not None and keys.skips(name, value)

    if reads_with_torch():

        @patch.wrap(SET_TENSOR, stage=Setting.CHECK)
        def set_module_tensor_to_device(call: Call) -> Any:
            return None if skips(call.tensor_name, call.value) else call.proceed()

        @patch.wrap(OFFLOAD_WEIGHT, stage=Loading.KEYS)
        def offload_weight(call: Call) -> Any:
            return call.index if skips(call.weight_name, call.weight) else call.proceed()

    else:

        @patch.wrap(READ_SHARD, stage=Loading.KEYS)
        def load_state_dict(call: Call) -> Any:
            tensors = call.proceed()
            for name in [name for name, value in tensors.items() if skips(name, value)] if _current.get() else ():
                del tensors[name]
            return tensors


def _with_default(model: nn.Module, device_map: Mapping[str, Any]) -> Mapping[str, Any]:
    """Early versions fail on a key outside the map at once. If the map is complete, only such keys use the default."""
    if reads_with_torch() and all(device_in(device_map, name) is not None for name, _ in saved_tensors(model)):
        return {"": "cpu", **device_map}
    return device_map


def _refuse(load: Call, name: str) -> None:
    """With accelerate's own error, which scripts catch in order to rename the keys and load again."""
    if device_in(load.device_map, name) is None:
        raise ValueError(f"{name} doesn't have any device set.")
    modeling.set_module_tensor_to_device(load.model, name, "cpu", value=torch.empty(0))
    raise ValueError(f"{type(load.model).__name__} has no place for {name}, and some of its weights got no value.")
