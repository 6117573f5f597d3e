"""With safetensors and the disk, the checkpoint's names are looked up in the device map with their prefix still on."""

from __future__ import annotations

from collections import defaultdict
from contextvars import ContextVar
from typing import Any

from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import LOAD_WEIGHTS, Weights
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

# What the checkpoint's names have and the model's lack, in the load that is under way.
_prefix: ContextVar[str] = ContextVar("prefix", default="")


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "expand_device_map"), "it does not offload from safetensors files")

    @patch.wrap(LOAD_WEIGHTS, stage=Weights.PREFIX)
    def load_pretrained_model(call: Call) -> Any:
        base, has_disk = call.model.base_model_prefix, "disk" in (call.get("device_map") or {}).values()
        if (
            not has_disk
            or hasattr(call.model, base)
            or not any(each.startswith(f"{base}.") for each in call.loaded_keys)
        ):
            return call.proceed()
        with holding(_prefix, f"{base}."):
            model, missing, unexpected, mismatched, index, errors = call.proceed()
            return model, missing, unexpected, mismatched, _without_prefix(index or {}) or index, errors

    @patch.wrap("transformers.modeling_utils:expand_device_map")
    def expand_device_map(call: Call) -> Any:
        if not _prefix.get() or "start_prefix" in call:
            return call.proceed()
        patch.fired()
        places = call.proceed(param_names=list(_without_prefix(dict.fromkeys(call.param_names))))
        return defaultdict(str, {_prefix.get() + name: place for name, place in places.items()})  # the head has none

    @patch.wrap("transformers.modeling_utils:get_disk_only_shard_files")
    def get_disk_only_shard_files(call: Call) -> Any:
        if not _prefix.get() or "start_prefix" in call:
            return call.proceed()
        return call.proceed(sharded_metadata={"weight_map": _without_prefix(call.sharded_metadata["weight_map"])})


def _without_prefix(by_name: dict[str, Any]) -> dict[str, Any]:
    prefix = _prefix.get()
    return {name[len(prefix) :]: each for name, each in by_name.items() if name.startswith(prefix)}
