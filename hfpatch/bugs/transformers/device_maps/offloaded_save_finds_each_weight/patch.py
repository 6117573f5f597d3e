"""save_pretrained() finds the module of each weight by a name with a dot, from before it renames them."""

from typing import Any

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
        if not (has_root_weights or _renames(model) or _misses_inner_weights(model)):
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


def _misses_inner_weights(model: Any) -> bool:
    """Reading a module's own weight, these releases take the placeholders of its layers as read too."""
    if not (4, 50) <= RELEASE < (4, 54):
        return False
    for _, module in named_modules(model)[1:]:
        if not getattr(offloading_hook(module), "place_submodules", False):
            tensors = dict(saved_tensors(module))
            has_own = any("." not in name for name in tensors)
            if has_own and any("." in name and each.is_meta for name, each in tensors.items()):
                return True
    return False
