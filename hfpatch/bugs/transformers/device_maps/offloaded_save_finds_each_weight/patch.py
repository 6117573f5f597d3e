"""save_pretrained() finds the module of each weight by a name with a dot, from before it renames them."""

from __future__ import annotations

import re
from typing import Any, Iterator

from transformers import modeling_utils

from hfpatch.bugs._shared.modules import copy_of, named_modules, saved_tensors
from hfpatch.bugs._shared.offloading import offloading_hook
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.device_maps._saving import state_with_weights
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        model, places = call.self, set((getattr(call.self, "hf_device_map", None) or {}).values())
        is_offloaded = len(places) > 1 and not places.isdisjoint({"cpu", "disk"})
        if call.state_dict is not None or not is_offloaded or _saves_in_its_own_way(model):
            return call.proceed()
        ignored = model._keys_to_ignore_on_save or ()
        has_root_weights = any("." not in name and name not in ignored for name, _ in saved_tensors(model))
        if not (has_root_weights or _renames(model) or _misses_inner_weights(model, call.max_shard_size)):
            return call.proceed()
        # With a device map, the library looks for ties among the placeholders, which have lost them.
        as_in_memory = copy_of(model)
        vars(as_in_memory).pop("hf_device_map", None)
        return call.proceed(self=as_in_memory, state_dict=state_with_weights(patch, call, keep_ties=True))


def _saves_in_its_own_way(model: Any) -> bool:
    return bool(getattr(model, "_hf_peft_config_loaded", False) or getattr(model, "hf_quantizer", None))


def _renames(model: Any) -> bool:
    names = [each.__name__.lower() for each in type(model).__mro__]
    is_listed = any(part in name for part in getattr(modeling_utils, "VLMS", ()) for name in names)
    return is_listed and bool(model._checkpoint_conversion_mapping)


def _misses_inner_weights(model: Any, shard_size: Any) -> bool:
    """Reading a module's own weight, these releases take the placeholders of its layers in that shard as read too."""
    if not (4, 50) <= RELEASE < (4, 54):
        return False
    at_risk = []
    for path, module in named_modules(model)[1:]:
        if not getattr(offloading_hook(module), "place_submodules", False):
            tensors = dict(saved_tensors(module))
            own = [f"{path}.{name}" for name in tensors if "." not in name]
            inner = [f"{path}.{name}" for name, each in tensors.items() if "." in name and each.is_meta]
            if own and inner:
                at_risk.append((own, inner))
    placeholders = [id(each) for _, each in saved_tensors(model) if each.is_meta]
    if not at_risk or len(set(placeholders)) < len(placeholders):  # tied ones fail in any shard
        return bool(at_risk)
    return any(
        {files.get(name) for name in own} & {files[name] for name in inner if name in files}
        for files in _possible_shards(model, shard_size)
        for own, inner in at_risk
    )


def _possible_shards(model: Any, shard_size: Any) -> Iterator[dict[str, str]]:
    """The file of each weight, if the library keeps the tied ones and if it drops them."""
    ignored = model._keys_to_ignore_on_save or ()
    state = {name: each for name, each in saved_tensors(model) if name not in ignored}
    for ties in ((), modeling_utils._get_tied_weight_keys(model)):
        kept = {name: each for name, each in state.items() if not any(re.search(tie, name) for tie in ties)}
        yield modeling_utils.split_torch_state_dict_into_shards(kept, max_shard_size=shard_size).tensor_to_filename
