"""tokenizers ignores the keys that it does not know."""

from __future__ import annotations

import json
import re
from typing import Any, Iterator

import tokenizers

from hfpatch.bugs.transformers.later_files._tokenizer_files import TOKENIZERS, content_of, metaspaces
from hfpatch.patching.handle import OUTERMOST, Call, Patch
from hfpatch.patching.helpers.refusals import refusal

# A word that is quick to find, and the setting that it may belong to.
_SIGNS = {
    b'"ignore_merges"': rb'"ignore_merges"\s*:\s*true',
    b'"prepend_scheme"': rb'"split"\s*:\s*false|"prepend_scheme"\s*:\s*"first"',
    **({b'"Unigram"': rb'"byte_fallback"\s*:\s*true'} if TOKENIZERS < (0, 14) else {}),
}


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.tokenization_utils_fast:PreTrainedTokenizerFast.__init__", rank=OUTERMOST)
    def init(call: Call) -> Any:
        content = content_of(call) if TOKENIZERS < (0, 19) else b""
        result = call.proceed()
        if any(word in content and re.search(setting, content) for word, setting in _SIGNS.items()):
            for key, value, first in _dropped(content, call.self.backend_tokenizer):
                patch.acted()
                names = {"installed": f"tokenizers {tokenizers.__version__}", "first": f"transformers {first}"}
                raise refusal(call.get("tokenizer_file"), key, value, **names, patch_id="lossy-tokenizer-is-refused")
        return result


def _dropped(content: bytes, loaded: tokenizers.Tokenizer) -> Iterator[tuple[str, Any, str]]:
    entries = json.loads(content)
    model, added = entries["model"], {each["content"] for each in entries.get("added_tokens") or ()}
    words = [each if isinstance(each, str) else each[0] for each in model["vocab"]]
    words = [each for each in words if each and each not in added and not re.fullmatch("<0x..>", each)]
    tokenize = loaded.model.tokenize
    if model.get("ignore_merges") and any([each.value for each in tokenize(word)] != [word] for word in words):
        yield "ignore_merges", True, "4.40.0"
    for step in metaspaces(entries.get("pre_tokenizer")):
        if step.get("split") is False and any(step["replacement"] in word[1:] for word in words):
            yield "split", False, "4.40.0"
        if step.get("prepend_scheme") == "first" and added and TOKENIZERS < (0, 15):
            yield "prepend_scheme", "first", "4.35.2"
    if model.get("type") == "Unigram" and model.get("byte_fallback") and TOKENIZERS < (0, 14):
        yield "byte_fallback", True, "4.34.0"
