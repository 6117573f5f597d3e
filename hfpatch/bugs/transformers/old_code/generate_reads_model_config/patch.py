"""transformers 5 refuses to generate with, and to save, a model whose config has a setting such as num_beams."""

from __future__ import annotations

import copy
from typing import Any

import transformers.generation.utils  # noqa: F401  from 4.52, modeling_utils no longer imports it
from transformers.configuration_utils import PretrainedConfig

from hfpatch.bugs.transformers.old_code._generation_settings import OLD_GENERATION_DEFAULTS
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PretrainedConfig, "_get_generation_parameters"), "a model's config may hold the settings")

    @patch.wrap("transformers.generation.utils:GenerationMixin.generate")
    def generate(call: Call) -> Any:
        model = call.instance
        settings = call.get("generation_config") is None and not call.get("custom_generate") and _refused(model)
        if not settings:
            return call.proceed()
        patch.fired()
        merged = copy.deepcopy(model.generation_config)
        if getattr(merged, "_from_model_config", False):  # one from a file of its own has always gone first
            vars(merged).update(_effective(model, settings))
        return call.proceed(generation_config=merged)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        model = call.instance
        own: Any = getattr(model, "generation_config", None)
        if (settings := _refused(model)) and getattr(own, "_from_model_config", False):
            was_untouched = _is_untouched(own)
            vars(own).update(_effective(model, settings))
            if was_untouched:
                own._original_object_hash = hash(own)
        return call.proceed()

    @patch.wrap("transformers.configuration_utils:PreTrainedConfig.save_pretrained")
    def save_config(call: Call) -> Any:
        config = call.instance
        if not (vars(config).keys() & OLD_GENERATION_DEFAULTS.keys() and config._get_generation_parameters()):
            return call.proceed()
        patch.fired()
        twin = copy.copy(config)  # its class is the same, and only the check is answered in another way
        twin._get_generation_parameters = dict
        twin.to_json_file, twin.validate = config.to_json_file, getattr(config, "validate", dict)
        return call.proceed(self=twin)


def _refused(model: Any) -> dict[str, Any]:
    config = getattr(model, "config", None)
    if not isinstance(config, PretrainedConfig) or not vars(config).keys() & OLD_GENERATION_DEFAULTS.keys():
        return {}
    return config._get_generation_parameters()


def _is_untouched(generation_config: Any) -> bool:
    return getattr(generation_config, "_original_object_hash", None) == hash(generation_config)


def _effective(model: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """What the script has set in the generation config itself goes first."""
    own, is_untouched = model.generation_config, _is_untouched(model.generation_config)
    return {name: value for name, value in settings.items() if is_untouched or getattr(own, name, None) is None}
