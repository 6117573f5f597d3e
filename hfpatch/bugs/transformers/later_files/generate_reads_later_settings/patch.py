"""Later versions keep generation settings only in generation_config.json, and have more of them."""

from __future__ import annotations

import copy
from contextvars import ContextVar
from typing import Any

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._generation import SETTINGS, keep_unknown_settings, unknown_settings
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, is_later, written_by
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_NO_SETTINGS = ("_from_model_config", "transformers_version")

_tokenizer: ContextVar[Any] = ContextVar("tokenizer", default=None)  # that generate() was given


def apply(patch: Patch) -> None:
    tokenizers: WeakMap[Any, Any] = WeakMap()  # by model

    def get_logits_processor(call: Call) -> Any:
        if not unknown_settings(vars(call.generation_config)):
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.generate_reads_later_settings.order import processors

        return processors(call, patch.fired)

    def get_logits_warper(call: Call) -> Any:
        if not unknown_settings(vars(call.generation_config)):
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.generate_reads_later_settings.order import warpers

        return warpers(call, patch.fired)

    def get_stopping_criteria(call: Call) -> Any:
        criteria, model = call.proceed(), call.self
        if "stop_strings" not in unknown_settings(vars(call.generation_config)):
            return criteria
        from hfpatch.bugs.transformers.later_files.generate_reads_later_settings import stopping

        if _tokenizer.get() is None and model not in tokenizers:
            tokenizers[model] = stopping.tokenizer_beside(model)
        tokenizer = tokenizers[model] if _tokenizer.get() is None else _tokenizer.get()
        if tokenizer is None:
            patch.warn_once("no tokenizer lies beside the model, so stop_strings is off. Pass tokenizer= to generate()")
        else:
            patch.fired()
            criteria.append(stopping.StopStrings(call.generation_config, tokenizer))
        return criteria

    def generate(call: Call) -> Any:
        own, changes = getattr(call.self, "generation_config", None), {}
        if RELEASE < (4, 37) and call.generation_config is None and own and own._from_model_config:
            # These replace the model's generation config by one that they make from its config.
            merged = _with_lost_settings(own, call.self.config) if is_later(vars(own)) else None
            if merged is not None:
                patch.fired()
                changes["generation_config"] = merged
        if "tokenizer" not in call or not hasattr(call.generation_config or own, "stop_strings"):
            return call.proceed(**changes)
        with holding(_tokenizer, call.get("tokenizer")):
            return call.without("tokenizer").proceed(**changes)

    processing, warping = patch.wrap_later(get_logits_processor), patch.wrap_later(get_logits_warper)

    def prepare() -> None:
        from transformers.generation.utils import GenerationMixin

        if RELEASE >= (4, 41):
            processing.put_on(GenerationMixin, "_get_logits_processor")
            warping.put_on(GenerationMixin, "_get_logits_warper")

    keep_unknown_settings(patch, SETTINGS, prepare)
    if RELEASE < (4, 41):
        patch.wrap("transformers.generation.utils:GenerationMixin.generate")(generate)
        patch.wrap("transformers.generation.utils:GenerationMixin._get_logits_processor")(get_logits_processor)
        patch.wrap("transformers.generation.utils:GenerationMixin._get_logits_warper")(get_logits_warper)
        patch.wrap("transformers.generation.utils:GenerationMixin._get_stopping_criteria")(get_stopping_criteria)


def _with_lost_settings(own: Any, config: Any) -> Any:
    """None if nothing would be lost."""
    merged = type(own).from_model_config(config)
    lost = _lost_settings(own.to_diff_dict(), merged.to_diff_dict())
    vars(merged).update(copy.deepcopy(lost), **{ORIGINAL_VERSION: written_by(vars(own))})
    return merged if lost else None


def _lost_settings(from_file: dict[str, Any], from_config: dict[str, Any]) -> dict[str, Any]:
    lost = {key: value for key, value in from_file.items() if key not in from_config and key not in _NO_SETTINGS}
    ends = from_file.get("eos_token_id")
    if isinstance(ends, list) and from_config.get("eos_token_id") in ends:
        lost["eos_token_id"] = ends
    return lost
