"""transformers 5 keeps all of RoPE in one entry, and later versions know more types of scaling."""

from inspect import signature
from typing import Any

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import Entries, after_reading, before_writing, sections
from hfpatch.bugs.transformers.later_files._rope import HELD_BACK
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, is_later, written_by
from hfpatch.patching.handle import Call, Patch

_ASSUMED = {"rope_theta": 10000, "partial_rotary_factor": 1}  # by a class that has no such parameter
_COUNT_EXPERTS = ("qwen3_moe", "qwen3_vl_moe_text", "qwen3_omni_moe_text", "qwen3_omni_moe_talker_text")


def apply(patch: Patch) -> None:
    def translate(entries: Entries) -> None:
        for section in sections(entries) if is_later(entries) or not written_by(entries) else ():
            if is_later(entries) and "auto_map" not in entries and _respell(section):
                patch.acted()
            if isinstance(section.get("rope_parameters"), dict):
                from hfpatch.bugs.transformers.later_files.config_reads_later_rope.old_keys import old_keys
                from hfpatch.bugs.transformers.later_files.config_reads_later_rope.validation import (
                    acceptable,
                    class_of,
                )

                added = {key: value for key, value in old_keys(section).items() if key not in section}
                section.update(acceptable(added, class_of(section)))
                if _differ_from_defaults(added, class_of(section)):
                    patch.fired()

    # No sooner: a script may read the file's own rope_scaling, and mend it for a class of its own.
    @patch.wrap("transformers.configuration_utils:PretrainedConfig.from_dict")
    def from_dict(call: Call) -> Any:
        given = call.config_dict
        if not isinstance(given, dict) or not any(
            each.get("rope_scaling") or HELD_BACK in each for each in sections(given)
        ):
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.config_reads_later_rope.validation import acceptable

        entries = acceptable(given, call.cls)
        if "rope_scaling" in call and HELD_BACK in entries:
            entries = {key: each for key, each in entries.items() if key != HELD_BACK}
        if entries is given:
            return call.proceed()
        patch.acted()
        return call.proceed(config_dict=entries)

    after_reading(patch, translate)
    before_writing(patch, "rope_", _with_old_keys_alone)


def _respell(section: Entries) -> bool:
    """The other entries that earlier code would misread."""
    before = dict(section)
    if section.get("head_dim", 0) is None:  # it takes any head_dim for a number
        del section["head_dim"]
    if section.get("model_type") in _COUNT_EXPERTS and "num_local_experts" in section:
        section.setdefault("num_experts", section["num_local_experts"])
    if isinstance(section.get("time_step_limit"), list):  # Mamba 2's ends at infinity, which JSON has not
        limits = section["time_step_limit"]
        section["time_step_limit"] = [float(each["__float__"]) if isinstance(each, dict) else each for each in limits]
    return section != before


def _differ_from_defaults(entries: Entries, config_class: Any) -> bool:
    parameters = signature(config_class.__init__).parameters if config_class else {}
    defaults = {**_ASSUMED, **{name: each.default for name, each in parameters.items()}}
    return any(value != defaults.get(key) for key, value in entries.items())


def _with_old_keys_alone(config: Any, entries: Entries) -> None:
    """transformers 5 would prefer rope_parameters, which has not followed any change to the old keys."""
    later = is_later(vars(config))
    for section in sections(entries):
        if HELD_BACK in section:
            held_back = section.pop(HELD_BACK)
            section["rope_scaling"] = section.get("rope_scaling") or held_back
        if later and "auto_map" not in entries:
            section.pop("rope_parameters", None)
        unread_theta = RELEASE < (4, 33) and section.get("rope_theta", 10000) != 10000
        if later and (section.get("rope_scaling") or unread_theta):
            entries[ORIGINAL_VERSION] = written_by(vars(config))
