"""A copy of a tokenizer's backend with steps in Python. Those cannot be saved or pickled, so the original has none."""

from __future__ import annotations

import json
from typing import Any, Iterable

from tokenizers import Token, Tokenizer, pre_tokenizers

from hfpatch.bugs.transformers.later_files.lossy_tokenizer_is_refused.settings import later_pre_tokenizer, state_of

_EMPTY = {"version": "1.0", "model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}


class Twin:
    def __init__(self, original: Tokenizer, settings: dict[str, Any]) -> None:
        self._states, self._telling = _states(original), frozenset(settings["telling"])
        self.backend = Tokenizer.from_str(original.to_str())
        self._next_id = max(original.get_vocab().values()) + 1
        steps = _steps(later_pre_tokenizer(settings, original))
        if "ignore_merges" in settings:
            steps.append(pre_tokenizers.PreTokenizer.custom(_WholeWords(original.model, settings["ignore_merges"])))
        if "byte_fallback" in settings:
            unknown = json.loads(state_of(original.model))["unk_id"]
            steps.append(pre_tokenizers.PreTokenizer.custom(_ByteFallback(original.model, unknown)))
        self.backend.pre_tokenizer = pre_tokenizers.Sequence(steps)

    def follows(self, original: Tokenizer) -> bool:
        return original.id_to_token(self._next_id) is None and _states(original) == self._states

    def has_changed(self, encodings: Iterable[Any]) -> bool:
        """It says so once, since looking costs time."""
        if self._telling and any(not self._telling.isdisjoint(each.tokens) for each in encodings):
            self._telling = frozenset()
            return True
        return False


def _states(backend: Tokenizer) -> list[bytes]:
    return [state_of(each) for each in (backend.normalizer, backend.pre_tokenizer, backend.post_processor)]


def _steps(entries: Any) -> list[Any]:
    if entries is None:
        return []
    if entries["type"] == "Sequence":
        return [step for each in entries["pretokenizers"] for step in _steps(each)]
    if entries["type"] == "Metaspace" and "split" in entries:
        return [pre_tokenizers.PreTokenizer.custom(_Metaspace(entries))]
    return [Tokenizer.from_str(json.dumps({**_EMPTY, "pre_tokenizer": entries})).pre_tokenizer]


class _Metaspace:
    def __init__(self, entries: dict[str, Any]) -> None:
        self.mark, self.scheme, self.splits = entries["replacement"], entries["prepend_scheme"], entries["split"]

    def pre_tokenize(self, text: Any) -> None:
        text.split(self._marked)

    def _marked(self, number: int, piece: Any) -> list[Any]:
        piece.replace(" ", self.mark)
        is_prefixed = self.scheme == "always" or (self.scheme == "first" and number == 0)
        if is_prefixed and not piece.normalized.startswith(self.mark):
            piece.prepend(self.mark)
        return piece.split(self.mark, "merged_with_next") if self.splits else [piece]


class _WholeWords:
    def __init__(self, model: Any, words: Iterable[str]) -> None:
        self.model, self.words = model, frozenset(words)

    def pre_tokenize(self, text: Any) -> None:
        if not self.words.isdisjoint(each[0] for each in text.get_splits("normalized", "byte")):
            text.tokenize(self._tokens)

    def _tokens(self, word: str) -> list[Token]:
        if word in self.words:
            return [Token(self.model.token_to_id(word), word, (0, len(word.encode())))]
        return self.model.tokenize(word)


class _ByteFallback:
    def __init__(self, model: Any, unknown: int | None) -> None:
        self.model, self.unknown = model, unknown

    def pre_tokenize(self, text: Any) -> None:
        text.tokenize(lambda word: [each for token in self.model.tokenize(word) for each in self._known(token, word)])

    def _known(self, token: Token, word: str) -> list[Token]:
        if token.id != self.unknown:
            return [token]
        names = [f"<0x{each:02X}>" for each in word.encode()[slice(*token.offsets)]]
        ids = [self.model.token_to_id(each) for each in names]
        return [token] if None in ids else [Token(*each, token.offsets) for each in zip(ids, names)]
