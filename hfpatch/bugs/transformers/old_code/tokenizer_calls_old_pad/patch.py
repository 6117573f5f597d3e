"""Tokenizers pass `padding_side` to pad() and _pad(), which overrides from before 4.45 do not take."""

from __future__ import annotations

import inspect
from types import FunctionType
from typing import Any

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.old_code._classes import takes
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    is_passed = "padding_side" in inspect.signature(PreTrainedTokenizerBase._pad).parameters
    patch.only_if(is_passed, "_pad() has no padding_side")

    def pad(call: Call) -> Any:
        if "padding_side" not in call:
            return call.proceed()
        patch.fired()
        tokenizer, side, call = call.instance, call.get("padding_side"), call.without("padding_side")
        if side is None or side == getattr(tokenizer, "padding_side", side):
            return call.proceed()
        twin = object.__new__(type(tokenizer))  # the override reads the side from its tokenizer, which threads share
        vars(twin).update(vars(tokenizer), padding_side=side)
        return call.proceed(self=twin)

    override = patch.wrap_later(pad, lenient=True)
    seen: WeakSet[Any] = WeakSet()

    # Only a tokenizer that pads in Python gets to these.
    @patch.wrap_when_imported("transformers.tokenization_python:PythonBackend.prepare_for_model")
    @patch.wrap_when_imported("transformers.tokenization_utils_base:PreTrainedTokenizerBase.prepare_for_model")
    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.pad")
    def before_padding(call: Call) -> Any:
        tokenizer = call.self
        for name in ("_pad", "pad"):
            function = getattr(getattr(tokenizer, name), "__func__", None)
            if type(function) is FunctionType and function not in seen:
                if not takes(function, "padding_side"):
                    override.put_on(tokenizer, name)
                seen.add(getattr(tokenizer, name).__func__)
        return call.proceed()

    def choose_padding(call: Call) -> Any:
        patch.fired()
        changes: dict[str, Any] = {}
        if call.get("pad_to_max_length") and not call.padding:
            changes["padding"] = "longest" if call.max_length is None else "max_length"
            changes["truncation"] = call.max_length is not None if call.truncation is None else call.truncation
        return call.without("pad_to_max_length").proceed(**changes)

    if RELEASE >= (4, 52):
        target = "transformers.tokenization_utils_base:PreTrainedTokenizerBase._get_padding_truncation_strategies"
        patch.wrap(target, only_with="pad_to_max_length")(choose_padding)
