"""The constructors of transformers 5 build their own steps around the vocabulary of tokenizer.json."""

from __future__ import annotations

import inspect
import json
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers.tokenization_utils_tokenizers import TokenizersBackend

from hfpatch.bugs.transformers.tokenizers.tokenizer_follows_its_file import steps
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_ASK_FOR_THE_CLASS = ("legacy", "add_prefix_space", "from_slow", "fix_mistral_regex")
_ASK_WHERE_TAKEN = ("do_lower_case", "keep_accents", "strip_accents", "remove_space")
_loading: ContextVar[Call | None] = ContextVar("hfpatch_tokenizer_loading", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(TokenizersBackend, "convert_to_native_format"), "the classes read tokenizer.json whole")

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase._from_pretrained")
    def from_pretrained(call: Call) -> Any:
        with holding(_loading, call):
            return call.proceed()

    # Here the class has built its steps, and no token is added yet. Added tokens go through the normalizer.
    @patch.wrap("transformers.tokenization_utils_tokenizers:TokenizersBackend.__init__")
    def init(call: Call) -> Any:
        load, built = _loading.get(), vars(call.self).get("_tokenizer")
        if load is None or load.cls is not type(call.self) or built is None or not _is_built_by_the_library(load.cls):
            return call.proceed()
        file = load.get("tokenizer_file", load.resolved_vocab_files.get("tokenizer_file"))
        if file and Path(file).is_file() and not (call.get("tokenizer_file") or call.get("tokenizer_object")):
            taken = inspect.signature(load.cls).parameters.keys() & _ASK_WHERE_TAKEN
            is_asked = any(load.get(name) is not None for name in (*_ASK_FOR_THE_CLASS, *taken))
            follow(built, json.loads(Path(file).read_bytes()), is_asked)
        return call.proceed()

    def follow(built: Tokenizer, saved: dict[str, Any], is_asked: bool) -> None:
        if is_asked and steps.works_on_bytes(steps.state_of(built.pre_tokenizer)) == steps.works_on_bytes(saved):
            return
        before = steps.sample(built)
        steps.take_from_file(built, saved)
        if steps.sample(built) != before:
            patch.fired()


def _is_built_by_the_library(cls: type) -> bool:
    """A constructor of the user's may have put its own steps there."""
    return next(each for each in cls.__mro__ if "__init__" in vars(each)).__module__.startswith("transformers.")
