"""The parts of generate() that decoding loops of the user's own call."""

import copy
import inspect
from typing import Any

from transformers.generation.utils import GenerationMixin

from hfpatch.bugs.transformers.old_code._generation_settings import OLD_GENERATION_DEFAULTS
from hfpatch.bugs.transformers.old_code.generate_serves_old_models import decoding
from hfpatch.bugs.transformers.old_code.generate_serves_old_models.protocol import in_old_method
from hfpatch.patching.handle import Call, Patch

_MIXIN = "transformers.generation.utils:GenerationMixin"
_WARPERS = ("temperature", "top_k", "top_p", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff")


def restore(patch: Patch) -> None:
    def add(name: str, removed_in: str, value: Any) -> None:
        if not hasattr(GenerationMixin, name) and patch.written_before("transformers", removed_in):
            patch.add(f"{_MIXIN}.{name}", value)

    def counted(function: Any) -> Any:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            patch.fired()
            return function(self, *args, **kwargs)

        return method

    add("greedy_search", "4.41.0", counted(decoding.greedy_search))
    add("sample", "4.41.0", counted(decoding.sample))
    add("_get_logits_warper", "4.45.0", counted(_get_logits_warper))
    _restore_extract_past(patch)
    if patch.written_before("transformers", "4.41.0"):
        _take_plain_configs(patch)


def _restore_extract_past(patch: Patch) -> None:
    """It returned the cache until 4.42, and then its name too."""
    is_bare = patch.written_before("transformers", "4.42.0")

    def extract(self: Any, outputs: Any, standardize_cache_format: bool = False) -> Any:
        patch.fired()
        name = next((each for each in ("past_key_values", "mems", "past_buckets_states") if each in outputs), "")
        past = outputs[name] if name else None
        if standardize_cache_format and hasattr(self, "_convert_to_standard_cache"):
            past = self._convert_to_standard_cache(past, batch_size=len(outputs.logits))
        return past if is_bare else ("past_key_values", past)

    if not hasattr(GenerationMixin, "_extract_past_from_model_output"):
        if patch.written_before("transformers", "4.49.0"):
            patch.add(f"{_MIXIN}._extract_past_from_model_output", extract)
        return
    parameters = inspect.signature(GenerationMixin._extract_past_from_model_output).parameters

    @patch.wrap(f"{_MIXIN}._extract_past_from_model_output", lenient=True)
    def extract_for_either(call: Call) -> Any:
        has_old_keyword = "standardize_cache_format" in call and "standardize_cache_format" not in parameters
        if not (in_old_method.get() or has_old_keyword):
            return call.proceed()
        return extract(call.self, call.outputs, call.get("standardize_cache_format", False))


def _take_plain_configs(patch: Patch) -> None:
    """generate() now prepares its config first. One that lacks the tensor of end tokens comes from other code."""

    @patch.wrap(f"{_MIXIN}._get_logits_processor")
    def processors(call: Call) -> Any:
        if hasattr(call.generation_config, "_eos_token_tensor") or not hasattr(call.self, "_prepare_special_tokens"):
            return call.proceed()
        # The caller adds the warpers itself.
        config = _prepared(call.self, call.generation_config, do_sample=False)
        return call.proceed(generation_config=config, device=call.get("device") or call.self.device)

    @patch.wrap(f"{_MIXIN}._get_stopping_criteria")
    def criteria(call: Call) -> Any:
        if hasattr(call.generation_config, "_eos_token_tensor"):
            return call.proceed()
        # The caller looks for the end token itself.
        return call.proceed(generation_config=_prepared(call.self, call.generation_config, eos_token_id=None))


def _prepared(model: Any, generation_config: Any, **changes: Any) -> Any:
    config = copy.copy(generation_config)
    unset = {name: value for name, value in OLD_GENERATION_DEFAULTS.items() if getattr(config, name, None) is None}
    vars(config).update(unset, **changes)
    config._eos_token_tensor = decoding.as_ids(config.eos_token_id, model.device)
    return config


def _get_logits_warper(self: Any, generation_config: Any, device: Any = None) -> Any:
    """They are what sampling adds to the processors of a config that asks for nothing else."""
    kept = (*_WARPERS, "num_beams", "eos_token_id", "renormalize_logits")
    bare = type(generation_config)()
    vars(bare).update({name: getattr(generation_config, name, None) for name in kept})
    config = _prepared(self, bare, do_sample=True)
    return GenerationMixin._get_logits_processor(self, config, 0, None, None, [], device=device or self.device)
