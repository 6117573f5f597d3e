"""The methods and attributes that tokenizers have lost."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator, Sequence

from hfpatch.bugs._shared.removed_names.lookup import OldNames
from hfpatch.bugs.transformers.old_code._descriptors import unless_set
from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names.chat import default_chat_template
from hfpatch.patching.handle import Call, Patch

_SPECIAL_TOKENS = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def framed(tokenizer: Any, first: Sequence[int], second: Sequence[int] | None = None) -> list[int]:
    """With the special tokens around them."""
    if not tokenizer.is_fast:
        return tokenizer.build_inputs_with_special_tokens(first, second)
    return [token for token, _ in _laid_out(tokenizer, first, second)]


def _laid_out(tokenizer: Any, *parts: Sequence[int] | None) -> Iterator[tuple[int, int]]:
    """Each token with its type. Only the post-processor knows the layout, and it takes no ids, so it gets a sample."""
    waiting = {number: part for number, part in enumerate(parts) if part is not None}
    sample = next(each for each in ("a", *tokenizer.get_vocab()) if tokenizer.tokenize(each))
    layout = tokenizer(*[sample] * len(waiting), return_token_type_ids=True)
    for token, kind, part in zip(layout["input_ids"], layout["token_type_ids"], layout.sequence_ids()):
        yield from ((each, kind) for each in ([token] if part is None else waiting.pop(part, ())))


def _as_the_slow_one_does(name: str) -> Any:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        from transformers.tokenization_python import PythonBackend

        return getattr(PythonBackend, name)(self, *args, **kwargs)

    return method


class PreTrainedTokenizerBase:
    default_chat_template = unless_set(default_chat_template)
    max_model_input_sizes = unless_set(lambda tokenizer: {})
    prepare_for_model = _as_the_slow_one_does("prepare_for_model")
    truncate_sequences = _as_the_slow_one_does("truncate_sequences")

    def encode_plus(self: Any, text: Any, text_pair: Any = None, *args: Any, **kwargs: Any) -> Any:
        """A list is one text's tokens here, and not a batch."""
        options = _options(args, kwargs)
        if isinstance(text, str) or options.get("is_split_into_words"):
            return self(text, text_pair, **options)
        parts = [each if each is None else _ids(self, each) for each in (text, text_pair)]
        return self.prepare_for_model(*parts, prepend_batch_axis=True, **options)

    def batch_encode_plus(self: Any, batch_text_or_text_pairs: Any, *args: Any, **kwargs: Any) -> Any:
        options, batch = _options(args, kwargs), list(batch_text_or_text_pairs)
        first = batch[0] if batch and isinstance(batch[0], (list, tuple)) else ()
        has_pairs = len(first) == 2 and isinstance(first[0], str) != bool(options.get("is_split_into_words"))
        return self(*map(list, zip(*batch)), **options) if has_pairs else self(batch, **options)

    def build_inputs_with_special_tokens(self: Any, token_ids_0: Any, token_ids_1: Any = None) -> list[int]:
        return [token for token, _ in _laid_out(self, token_ids_0, token_ids_1)]

    def create_token_type_ids_from_sequences(self: Any, token_ids_0: Any, token_ids_1: Any = None) -> list[int]:
        return [kind for _, kind in _laid_out(self, token_ids_0, token_ids_1)]

    @contextlib.contextmanager
    def as_target_tokenizer(self: Any) -> Iterator[None]:
        getattr(self, "_switch_to_target_mode", tuple)()
        self._in_target_context_manager = True
        try:
            yield
        finally:
            self._in_target_context_manager = False
            getattr(self, "_switch_to_input_mode", tuple)()


def _options(args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    order = ("add_special_tokens", "padding", "truncation", "max_length", "stride", "is_split_into_words")
    return {**dict(zip(order, args)), **kwargs}


def _ids(tokenizer: Any, tokens: Sequence[Any]) -> list[int]:
    tokens = tokenizer.tokenize(tokens) if isinstance(tokens, str) else tokens
    return [each if isinstance(each, int) else tokenizer.convert_tokens_to_ids(each) for each in tokens]


def _all_special_tokens_extended(tokenizer: Any) -> list[Any]:
    every = (*filter(None, tokenizer._special_tokens_map.values()), *tokenizer._extra_special_tokens)
    return list({str(each): each for each in every}.values())


def _batch_decode(call: Call) -> Any:
    """A flat list was a batch of single tokens, and is now one text."""
    ids = call.sequences.tolist() if getattr(call.sequences, "ndim", 0) == 1 else call.sequences
    is_flat = isinstance(ids, (list, tuple)) and all(isinstance(each, int) for each in ids)
    return call.proceed(sequences=[[each] for each in ids]) if is_flat and ids else call.proceed()


def restore_special_tokens_and_chat(patch: Patch, names: OldNames, module: Any) -> None:
    """No comparison of sources shows these, since `__getattr__` served them, or they are behaviour."""
    base, removed = module.PreTrainedTokenizerBase, patch.removed_names(module.__name__)
    if "SpecialTokensMixin._pad_token" in removed:
        for key in (f"{each}_token" for each in _SPECIAL_TOKENS):
            names.add_member(base, f"_{key}", unless_set(lambda it, key=key: it._special_tokens_map.get(key)))  # type: ignore[misc]
    if "SpecialTokensMixin" in removed:
        extra = property(lambda it: it.extra_special_tokens, lambda it, new: setattr(it, "extra_special_tokens", new))
        names.add_member(base, "additional_special_tokens", extra)
        names.add_member(base, "additional_special_tokens_ids", unless_set(lambda it: it.extra_special_tokens_ids))
        names.add_member(base, "all_special_tokens_extended", unless_set(_all_special_tokens_extended))
        patch.wrap_later(_batch_decode).put_on(base, "batch_decode")
    if "PreTrainedTokenizerBase.default_chat_template" in removed:

        def get_chat_template(call: Call) -> Any:
            if call.chat_template is not None or call.self.chat_template is not None:
                return call.proceed()
            patch.fired()
            return call.self.default_chat_template

        patch.wrap_later(get_chat_template).put_on(base, "get_chat_template")
