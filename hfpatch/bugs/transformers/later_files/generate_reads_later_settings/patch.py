"""Later versions keep generation settings only in generation_config.json, and have more of them."""

from __future__ import annotations

import copy
from typing import Any

import torch
from transformers.generation.logits_process import (
    LogitsWarper,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from hfpatch.bugs.transformers.later_files._generation import keep_unknown_settings
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, SERIES, is_later, written_by
from hfpatch.patching.handle import Call, Patch

_BEFORE_MIN_P = (TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper)
_NO_SETTINGS = ("_from_model_config", "transformers_version")


class MinP(LogitsWarper):
    def __init__(self, share: float, at_least: int) -> None:
        self.share, self.at_least = share, at_least

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        chances = scores.softmax(-1)
        likeliest = chances.topk(self.at_least).values
        return scores.masked_fill(chances < torch.minimum(self.share * likeliest[:, :1], likeliest[:, -1:]), -torch.inf)


def apply(patch: Patch) -> None:
    keep_unknown_settings(patch)

    @patch.wrap("transformers.generation.utils:GenerationMixin._get_logits_warper")
    def get_logits_warper(call: Call) -> Any:
        warpers, config = call.proceed(), call.generation_config
        if getattr(config, "min_p", None) and is_later(vars(config)):
            patch.fired()
            place = sum(isinstance(each, _BEFORE_MIN_P) for each in warpers)
            warpers.insert(place, MinP(config.min_p, at_least=2 if config.num_beams > 1 else 1))
        return warpers

    def generate(call: Call) -> Any:
        own = getattr(call.self, "generation_config", None)
        if call.generation_config is not None or own is None or not (own._from_model_config and is_later(vars(own))):
            return call.proceed()
        merged = type(own).from_model_config(call.self.config)
        lost = _lost_settings(own.to_diff_dict(), merged.to_diff_dict())
        if not lost:
            return call.proceed()
        patch.fired()
        vars(merged).update(copy.deepcopy(lost), **{ORIGINAL_VERSION: written_by(vars(own))})
        return call.proceed(generation_config=merged)

    if SERIES < (4, 37):  # these replace the model's generation config by one that they make from its config
        patch.wrap("transformers.generation.utils:GenerationMixin.generate")(generate)


def _lost_settings(from_file: dict[str, Any], from_config: dict[str, Any]) -> dict[str, Any]:
    lost = {key: value for key, value in from_file.items() if key not in from_config and key not in _NO_SETTINGS}
    ends = from_file.get("eos_token_id")
    if isinstance(ends, list) and from_config.get("eos_token_id") in ends:
        lost["eos_token_id"] = ends
    return lost
