"""Puts each later setting where later versions have it among the logits processors."""

from __future__ import annotations

import copy
from typing import Any, Callable

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._generation import UNKNOWN, unknown_settings
from hfpatch.bugs.transformers.later_files.generate_reads_later_settings import scores
from hfpatch.patching.handle import Call

_LAST = ("WatermarkLogitsProcessor", "SynthIDTextWatermarkLogitsProcessor", "LogitNormalization")
_AFTER_MIN_P = ("TypicalLogitsWarper", "EpsilonLogitsWarper", "EtaLogitsWarper", *_LAST)
_AFTER_TOP_H = ("TopKLogitsWarper", "TopPLogitsWarper", "MinPLogitsWarper", *_AFTER_MIN_P)
# What the class is called with which a script applies a setting itself.
_BY_HAND = {
    "guidance_scale": "Guidance",
    "min_p": "MinP",
    "sequence_bias": "SequenceBias",
    "top_h": "TopH",
    "watermarking_config": "Watermark",
}


def processors(call: Call, report: Callable[[], object]) -> Any:
    config, model = call.generation_config, call.self
    for each in call.get("logits_processor") or ():  # generate() has made this config for one call
        vars(config).update(
            {key: None for key, word in _BY_HAND.items() if key in UNKNOWN and word in type(each).__name__}
        )
    settings = unknown_settings(vars(config))
    if model.config.is_encoder_decoder or model.config.model_type.startswith("musicgen"):  # which has its own
        settings.pop("guidance_scale", None)
    plain = copy.copy(config)
    vars(plain).update(dict.fromkeys(settings.keys() & {"guidance_scale", "sequence_bias"}))
    found = call.proceed(generation_config=plain)
    count = len(found)
    if "guidance_scale" in settings:
        found.insert(0, scores.Guidance(settings["guidance_scale"], model))
    if "sequence_bias" in settings:
        place = sum("Guidance" in type(each).__name__ for each in found[:1])
        found.insert(place, scores.SequenceBias(settings["sequence_bias"]))
    if not config.do_sample or RELEASE >= (4, 45):  # from then on, the warpers are in this list
        _add_last(found, call)
    if len(found) > count:
        report()
    return found


def warpers(call: Call, report: Callable[[], object]) -> Any:
    found = call.proceed()
    count = len(found)
    if call.generation_config.do_sample:
        _add_last(found, call)
    if len(found) > count:
        report()
    return found


def _add_last(found: list[Any], call: Call) -> None:
    config = call.generation_config
    settings = unknown_settings(vars(config))
    if "top_h" in settings and config.do_sample:
        found.insert(_place_before(found, _AFTER_TOP_H), scores.TopH(settings["top_h"]))
    if "min_p" in settings and config.do_sample:
        place = _place_before(found, _AFTER_MIN_P)
        found.insert(place, scores.MinP(settings["min_p"], at_least=2 if config.num_beams > 1 else 1))
    if "watermarking_config" in settings and "ngram_len" not in settings["watermarking_config"]:  # SynthID is refused
        watermark = scores.Watermark(settings["watermarking_config"], call.self.config.vocab_size)
        found.insert(_place_before(found, _LAST), watermark)


def _place_before(found: list[Any], names: tuple[str, ...]) -> int:
    return next((place for place, each in enumerate(found) if type(each).__name__ in names), len(found))
