"""What the caches offered while they were lists of keys and of values."""

from __future__ import annotations

from typing import Any, Sequence

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._descriptors import unless_set
from hfpatch.patching.handle import Call, Patch


class _Tensors(Sequence[Any]):
    """The keys, or the values, of the layers that hold any. Assigning to it changes the cache."""

    def __init__(self, cache: Any, kind: str) -> None:
        self._layers = [layer for layer in cache.layers if getattr(layer, kind, None) is not None]
        self._kind = kind

    def __len__(self) -> int:
        return len(self._layers)

    def __getitem__(self, index: Any) -> Any:
        return [getattr(layer, self._kind) for layer in self._layers][index]

    def __setitem__(self, index: int, tensor: Any) -> None:
        setattr(self._layers[index], self._kind, tensor)


def _list_of(kind: str, name: str) -> property:
    def read(cache: Any) -> Any:
        return vars(cache)[name] if name in vars(cache) else _Tensors(cache, kind)

    def write(cache: Any, tensors: Any) -> None:
        if is_foreign(type(cache)) or not hasattr(cache, "layers"):  # it keeps lists of its own
            vars(cache)[name] = tensors
            return
        tensors, held = list(tensors), _Tensors(cache, kind)
        if len(tensors) != len(held):
            raise ValueError(
                f"hfpatch: {name} takes one tensor for each of the cache's {len(held)} layers: use update()"
            )
        for index, tensor in enumerate(tensors):
            held[index] = tensor

    return property(read, write)


class Cache:
    key_cache = _list_of("keys", "key_cache")
    value_cache = _list_of("values", "value_cache")
    seen_tokens = unless_set(lambda cache: cache.get_seq_length())

    def __getitem__(self: Any, layer_idx: int) -> Any:
        return self.layers[layer_idx].keys, self.layers[layer_idx].values

    def get_max_length(self: Any) -> int | None:
        return _limit(self, self.get_max_cache_shape)

    def get_max_cache_shape(self: Any, layer_idx: int = 0) -> int | None:
        return _limit(self, self.get_max_length)

    def get_usable_length(self: Any, new_seq_length: int, layer_idx: int = 0) -> int:
        held = self.get_seq_length(layer_idx)
        limit = _limit(self, getattr(self, "get_max_length", None) or self.get_max_cache_shape)
        return held if limit is None else min(held, limit - new_seq_length)


def _limit(cache: Any, ask: Any) -> int | None:
    """Later versions say -1 for none, and cannot be asked before the first layer exists."""
    length = ask() if getattr(cache, "layers", True) else None
    return length if length is not None and length >= 0 else None


class DynamicCache:
    _seen_tokens = Cache.__dict__["seen_tokens"]

    @classmethod
    def from_legacy_cache(cls: Any, past_key_values: Any = None) -> Any:
        cache = cls()
        for layer_idx, (keys, values, *_) in enumerate(past_key_values or ()):
            cache.update(keys, values, layer_idx)
        return cache

    def to_legacy_cache(self: Any) -> tuple[Any, ...]:
        return tuple((layer.keys, layer.values) for layer in self.layers)


class EncoderDecoderCache:
    def __getitem__(self: Any, layer_idx: int) -> Any:
        return (*self.self_attention_cache[layer_idx], *self.cross_attention_cache[layer_idx])

    @classmethod
    def from_legacy_cache(cls: Any, past_key_values: Any = None) -> Any:
        from transformers import cache_utils

        layers = past_key_values or ()
        halves = [layer[:2] for layer in layers], [layer[2:] for layer in layers if len(layer) > 2]
        return cls(*map(cache_utils.DynamicCache.from_legacy_cache, halves))

    def to_legacy_cache(self: Any) -> tuple[Any, ...]:
        own, cross = self.self_attention_cache.to_legacy_cache(), self.cross_attention_cache.to_legacy_cache()
        return tuple(first + second for first, second in zip(own, cross)) if cross else own


def restore_pairs(patch: Patch, names: object, module: Any) -> None:
    """A cache now yields a third item for each layer. It is for sliding windows, and the library takes pairs too."""

    def iterate(call: Call) -> Any:
        layers = list(call.proceed())
        return iter(layers if any(layer[2] is not None for layer in layers) else [layer[:2] for layer in layers])

    if "Cache.__iter__" in patch.removed_names(module.__name__):
        patch.wrap_later(iterate).put_on(module.DynamicCache, "__iter__")
