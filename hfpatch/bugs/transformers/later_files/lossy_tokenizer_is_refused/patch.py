"""tokenizers ignores the keys that it does not know. A tokenizer notes those that matter, and encodes with a twin."""

from __future__ import annotations

import copy
import re
from typing import Any

from transformers.tokenization_utils_fast import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._tokenizer_files import TOKENIZERS, content_of
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_NOTE = "_later_settings"  # plain data, which goes into a pickle
# A word that is quick to find, and the setting that it may belong to.
_SIGNS = {
    b"ignore_merges": rb'"ignore_merges"\s*:\s*true',
    b"prepend_scheme": rb'"split"\s*:\s*false|"prepend_scheme"\s*:\s*"first"',
    **({b"Unigram": rb'"byte_fallback"\s*:\s*true'} if TOKENIZERS < (0, 14) else {}),
}


def apply(patch: Patch) -> None:
    twins: WeakMap[Any, Any] = WeakMap()

    @patch.wrap("transformers.tokenization_utils_fast:PreTrainedTokenizerFast.__init__", stage=Nesting.OUTERMOST)
    def init(call: Call) -> Any:
        content = content_of(call) if TOKENIZERS < (0, 19) else b""
        result = call.proceed()
        if any(word in content and re.search(setting, content) for word, setting in _SIGNS.items()):
            from hfpatch.bugs.transformers.later_files.lossy_tokenizer_is_refused.settings import dropped

            settings = dropped(content, call.self.backend_tokenizer)
            if settings:
                patch.acted()
                set_state(call.self, {_NOTE: settings})
        return result

    def set_state(self: Any, state: dict[str, Any]) -> None:
        """A worker process gets its tokenizer from a pickle."""
        vars(self).update(state)
        if _NOTE in state:
            for name, wrap in wraps.items():
                wrap.put_on(PreTrainedTokenizerFast, name)

    def batch_encode_plus(call: Call) -> Any:
        tokenizer, settings = call.self, vars(call.self).get(_NOTE)
        if not settings:
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.lossy_tokenizer_is_refused.twin import Twin

        twin = twins.get(tokenizer)
        try:
            if twin is None or not twin.follows(tokenizer._tokenizer):
                twin = twins[tokenizer] = Twin(tokenizer._tokenizer, settings)
        except Exception as error:  # tokenizers raises no narrower kind
            if "cannot be serialized" not in str(error):
                raise
            patch.warn_once("this tokenizer has a step in Python, and so runs without the later settings of its file")
            return call.proceed()
        other = copy.copy(tokenizer)
        other._tokenizer = twin.backend
        encoded = call.proceed(self=other)
        if twin.has_changed(encoded.encodings or ()):
            patch.fired()
        return encoded

    def add_tokens(call: Call) -> Any:
        twins.pop(call.self, None)
        return call.proceed()

    def save_pretrained(call: Call) -> Any:
        files, settings = call.proceed(), vars(call.self).get(_NOTE)
        for file in (each for each in files if settings and str(each).endswith("tokenizer.json")):
            from hfpatch.bugs.transformers.later_files.lossy_tokenizer_is_refused.settings import put_back

            put_back(settings, call.self.backend_tokenizer, file)
        return files

    fixes = {"_batch_encode_plus": batch_encode_plus, "_add_tokens": add_tokens, "_save_pretrained": save_pretrained}
    wraps = {name: patch.wrap_later(fix) for name, fix in fixes.items()}
    if not hasattr(PreTrainedTokenizerFast, "__setstate__"):
        patch.add("transformers.tokenization_utils_fast:PreTrainedTokenizerFast.__setstate__", set_state)
