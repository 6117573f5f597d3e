"""The settings of tokenizer.json that the installed tokenizers drops, as far as they can change any ids."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import tokenizers

from hfpatch.bugs.transformers.later_files._tokenizer_files import TOKENIZERS, metaspaces


def dropped(content: bytes, loaded: tokenizers.Tokenizer) -> dict[str, Any]:
    """`telling` are the tokens that only such a setting leads to."""
    entries = json.loads(content)
    model, added = entries["model"], {each["content"] for each in entries.get("added_tokens") or ()}
    words = [each if isinstance(each, str) else each[0] for each in model["vocab"]]
    of_bytes = {each for each in words if re.fullmatch("<0x..>", each)}
    words = [each for each in words if each and each not in added and each not in of_bytes]
    found: dict[str, Any] = {}
    telling: list[str] = []
    if model.get("ignore_merges"):
        telling = [word for word in words if [each.value for each in loaded.model.tokenize(word)] != [word]]
        found.update({"ignore_merges": list(telling)} if telling else {})
    steps = list(metaspaces(entries.get("pre_tokenizer")))
    for step in steps:
        joined = [word for word in words if step["replacement"] in word[1:]] if step.get("split") is False else []
        if joined or (step.get("prepend_scheme") == "first" and TOKENIZERS < (0, 15)):
            found.update(metaspaces=steps, pre_tokenizer=state_of(loaded.pre_tokenizer))
            telling += joined
    if model.get("type") == "Unigram" and model.get("byte_fallback") and TOKENIZERS < (0, 14):
        found["byte_fallback"] = True
        telling += sorted(of_bytes)
    return found and {**found, "telling": telling}


def state_of(step: Any) -> bytes:
    return b"null" if step is None else step.__getstate__()


def later_pre_tokenizer(settings: dict[str, Any], backend: tokenizers.Tokenizer) -> Any:
    """As JSON. One that the script or the tokenizer's class has put there since stays as it is."""
    state = state_of(backend.pre_tokenizer)
    entries = json.loads(state)
    if state == settings.get("pre_tokenizer"):
        for step, later in zip(metaspaces(entries), settings["metaspaces"]):
            step.update(prepend_scheme=later.get("prepend_scheme", "always"), split=later.get("split", True))
    return entries


def put_back(settings: dict[str, Any], backend: tokenizers.Tokenizer, file: str) -> None:
    entries = json.loads(Path(file).read_bytes())
    entries["model"].update(dict.fromkeys(settings.keys() & {"ignore_merges", "byte_fallback"}, True))
    if state_of(backend.pre_tokenizer) == settings.get("pre_tokenizer"):
        entries["pre_tokenizer"] = later_pre_tokenizer(settings, backend)
    Path(file).write_text(json.dumps(entries, indent=2, ensure_ascii=False), encoding="utf-8")
