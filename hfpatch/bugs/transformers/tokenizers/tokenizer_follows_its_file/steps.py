"""The steps of a tokenizer that a class has built, against those of a tokenizer.json."""

from __future__ import annotations

import json
from typing import Any

from tokenizers import Tokenizer

_EMPTY = {"version": "1.0", "model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}
# A class sets these from tokenizer_config.json or from its arguments, in transformers 4 too.
_OPTIONS = {"add_prefix_space", "prepend_scheme", "trim_offsets", "lowercase", "strip_accents", "handle_chinese_chars"}
_OF_THE_MODEL = ("byte_fallback", "fuse_unk", "ignore_merges", "continuing_subword_prefix", "end_of_word_suffix")
_TEXT = " It's 12345  Café, ﬁne 🚣!\n\n\tdef a_b(x):"


def state_of(step: Any) -> Any:
    return None if step is None else json.loads(step.__getstate__())


def works_on_bytes(entries: Any) -> bool:
    """For a file, or a pre-tokenizer."""
    steps = entries.get("pre_tokenizer", entries) if entries else None
    return any(each["type"] == "ByteLevel" for each in _flat(steps))


def take_from_file(built: Tokenizer, saved: dict[str, Any]) -> None:
    if saved["model"].get("type", type(built.model).__name__) != type(built.model).__name__:
        built.model = Tokenizer.from_str(json.dumps(saved)).model
    elif type(built.model).__name__ == "BPE":
        for name in ("unk_token", *_OF_THE_MODEL):
            if (saved["model"].get(name) or None) != (getattr(built.model, name) or None) and name in saved["model"]:
                setattr(built.model, name, saved["model"][name])
    for name in ("normalizer", "pre_tokenizer", "decoder"):
        if _without_options(state_of(getattr(built, name))) != _without_options(saved.get(name)):
            setattr(built, name, getattr(Tokenizer.from_str(json.dumps({**_EMPTY, name: saved.get(name)})), name))


def sample(backend: Tokenizer) -> list[int]:
    """The ids of a text on which the usual steps differ. Without its unknown token a model may refuse it."""
    try:
        return backend.encode(_TEXT, add_special_tokens=False).ids
    except Exception as error:  # tokenizers raises no narrower kind
        if "unk" not in str(error).lower():
            raise
        return []


def _flat(step: Any) -> list[dict[str, Any]]:
    if not step:
        return []
    if step["type"] != "Sequence":
        return [step]
    [inner] = [each for each in step.values() if isinstance(each, list)]
    return [leaf for each in inner for leaf in _flat(each)]


def _without_options(step: Any) -> list[dict[str, Any]]:
    """An old file leaves out what has its default."""
    defaults = {"ByteLevel": {"use_regex": True}, "Metaspace": {"split": True}}
    whole = ({**defaults.get(each["type"], {}), **each} for each in _flat(step))
    return [{name: value for name, value in each.items() if name not in (*_OPTIONS, "str_rep")} for each in whole]
