"""Since 4.34 a tokenizer's base constructor reads the vocabulary, which older subclasses load after it."""

from __future__ import annotations

import weakref
from typing import Any

from transformers.tokenization_utils_base import AddedToken, PreTrainedTokenizerBase

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch

_LATE = "_vocabulary_came_late"


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedTokenizerBase, "added_tokens_decoder"), "the constructor adds no tokens")
    starting: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # by id: __len__ may not work yet

    def add_tokens(call: Call) -> Any:
        return call.proceed() if starting.pop(id(call.self), None) is None else unless_too_early(call)

    def update_size(call: Call) -> Any:
        """transformers 5.0 does that before and after it adds the tokens."""
        return unless_too_early(call) if id(call.self) in starting or _LATE in vars(call.self) else call.proceed()

    def unless_too_early(call: Call) -> Any:
        tokenizer = call.self
        try:
            return call.proceed()
        except (AttributeError, TypeError, NotImplementedError):
            # It begins with get_vocab(), so nothing has happened. An error of another cause comes again at first use.
            patch.fired()
            vars(tokenizer).update({_LATE: True, "total_vocab_size": 0})
            return 0

    def length(call: Call) -> Any:
        if vars(call.self).get(_LATE) and not call.self.total_vocab_size:
            return len(call.self.get_vocab())
        return call.proceed()

    fixes = {"_add_tokens": add_tokens, "_update_total_vocab_size": update_size, "__len__": length}
    wraps = {name: patch.wrap_later(fix) for name, fix in fixes.items()}

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.__init__")
    def init(call: Call) -> None:
        call.proceed()
        tokenizer = call.self
        slow: Any = next((each for each in reversed(type(tokenizer).__mro__) if "_update_trie" in vars(each)), None)
        if slow is not None and is_foreign(type(tokenizer)):  # that constructor goes on to add the special tokens
            for name, wrap in wraps.items():
                wrap.put_on(slow, name)
            if type(tokenizer)._add_tokens is slow._add_tokens:
                starting[id(tokenizer)] = tokenizer

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.get_vocab")
    def get_vocab(call: Call) -> Any:
        """A subclass did not need one of its own."""
        tokenizer = call.self
        if not vars(tokenizer).get(_LATE):
            return call.proceed()
        own = {tokenizer._convert_id_to_token(number): number for number in range(tokenizer.vocab_size)}
        return {**own, **tokenizer._added_tokens_encoder}

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase._from_pretrained")
    def from_pretrained(call: Call) -> Any:
        tokenizer = call.proceed()
        if getattr(tokenizer, "__dict__", {}).get(_LATE):
            _add_special_tokens(tokenizer)
        return tokenizer


def _add_special_tokens(tokenizer: Any) -> None:
    """Older versions did that here, and not in the constructor. Those given as text took the spaces beside them."""
    given = (
        getattr(tokenizer, "all_special_tokens_extended", None)
        or vars(tokenizer).get("_special_tokens_map", {}).values()
    )
    described = {str(each): each for each in given if isinstance(each, AddedToken)}
    missing = [each for each in tokenizer.all_special_tokens if each not in tokenizer._added_tokens_encoder]
    tokens = [described.get(each) or AddedToken(each, lstrip=True, rstrip=True, normalized=False) for each in missing]
    tokenizer._add_tokens(tokens, special_tokens=True)
