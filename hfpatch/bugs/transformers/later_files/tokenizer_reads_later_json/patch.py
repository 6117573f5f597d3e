"""tokenizers 0.19 changed how Metaspace is written, and 0.20 how merges are."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import tokenizers

from hfpatch.bugs.transformers.later_files._tokenizer_files import TOKENIZERS, content_of, metaspaces
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    unprefixed: WeakSet[Any] = WeakSet()

    @patch.wrap("transformers.tokenization_utils_fast:PreTrainedTokenizerFast.__init__")
    def init(call: Call) -> Any:
        content = content_of(call) if TOKENIZERS < (0, 20) else b""
        has_pairs = _has_pairs(content)
        if not has_pairs and not (TOKENIZERS < (0, 19) and b"prepend_scheme" in content):
            return call.proceed()
        entries = json.loads(content)
        steps = _metaspaces_of(entries)
        incomplete = [each for each in steps if "add_prefix_space" not in each] if TOKENIZERS < (0, 19) else []
        if not has_pairs and not incomplete:
            return call.proceed()
        for step in incomplete:
            step["add_prefix_space"] = step.get("prepend_scheme") != "never"
        if TOKENIZERS < (0, 15) and not all(step["add_prefix_space"] for step in steps):
            unprefixed.add(call.self)
        if has_pairs:
            entries["model"]["merges"] = _joined(entries["model"]["merges"], call.get("tokenizer_file"))
        patch.acted()
        return call.proceed(tokenizer_object=tokenizers.Tokenizer.from_str(json.dumps(entries)))

    def save_pretrained(call: Call) -> Any:
        """This tokenizers forgets prepend_scheme, and later ones refuse add_prefix_space: false without it."""
        files = call.proceed()
        for file in (Path(each) for each in files if call.self in unprefixed and str(each).endswith("tokenizer.json")):
            entries = json.loads(file.read_bytes())
            for step in _metaspaces_of(entries):
                step.setdefault("prepend_scheme", "always" if step["add_prefix_space"] else "never")
            file.write_text(json.dumps(entries, indent=2, ensure_ascii=False), encoding="utf-8")
        return files

    if TOKENIZERS < (0, 15):
        patch.wrap("transformers.tokenization_utils_fast:PreTrainedTokenizerFast._save_pretrained")(save_pretrained)


def _has_pairs(content: bytes) -> bool:
    """The word can also be a token. Splitting at it would copy megabytes."""
    start = 0
    while (start := content.find(b"merges", start + 1)) > 0:
        if b"".join(content[start - 1 : start + 207].split()).startswith(b'"merges":[['):
            return True
    return False


def _metaspaces_of(entries: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for part in ("pre_tokenizer", "decoder") for each in metaspaces(entries.get(part))]


def _joined(pairs: list[list[str]], file: object) -> list[str]:
    merges = [" ".join(pair) for pair in pairs]
    for pair, merge in zip(pairs, merges):
        if merge.count(" ") != 1 or merge.startswith("#version"):  # the old form skips such a line
            raise ValueError(
                f"hfpatch: {file} has {pair} in its merges, which tokenizers {tokenizers.__version__} cannot honour."
                " It needs transformers 4.45.0 or later."
            )
    return merges
