"""The library's own models no longer take a cache that is made of tuples, as prefix tuning builds one."""

from __future__ import annotations

import inspect
from typing import Any, Callable

import transformers
from packaging.version import Version
from transformers import cache_utils

from hfpatch.patching.handle import Call, Patch


def taker(patch: Patch) -> Callable[[Any], None]:
    """Its result makes a model class take them."""
    if Version(transformers.__version__) < Version("4.48.0") or not patch.written_before("transformers", "5.0.0"):
        return lambda cls: None

    def forward(call: Call) -> Any:
        past = call.get("past_key_values")
        if not (isinstance(past, (tuple, list)) and past and _holds_attention(past[0])):
            return call.proceed()
        patch.fired()
        own = _cache_of([layer[:2] for layer in past])
        if len(past[0]) == 4:
            own = cache_utils.EncoderDecoderCache(own, _cache_of([layer[2:] for layer in past]))
        outputs = call.proceed(past_key_values=own)
        if isinstance(outputs, dict) and isinstance(outputs.get("past_key_values"), cache_utils.Cache):
            outputs["past_key_values"] = _tuples_of(outputs["past_key_values"])
        return outputs

    wrap = patch.wrap_later(forward)

    def take_tuples(cls: Any) -> None:
        owner = next(each for each in cls.__mro__ if "forward" in vars(each))
        is_a_body = owner.__module__.startswith("transformers.models.") and owner.__name__.endswith(_BODIES)
        if (
            is_a_body
            and getattr(owner, "_supports_cache_class", True)
            and {"past_key_values", "cache"} & inspect.signature(owner.forward).parameters.keys()
        ):
            wrap.put_on(owner, "forward")

    return take_tuples


_BODIES = ("Model", "ForCausalLM", "ForConditionalGeneration")


def _holds_attention(layer: Any) -> bool:
    return len(layer) in (2, 4) and all(getattr(each, "ndim", 0) == 4 for each in layer)


def _cache_of(layers: list[Any]) -> Any:
    cache = cache_utils.DynamicCache()
    for layer_idx, (keys, values) in enumerate(layers):
        cache.update(keys, values, layer_idx)
    return cache


def _tuples_of(cache: Any) -> tuple[Any, ...]:
    if isinstance(cache, cache_utils.EncoderDecoderCache):
        halves = _tuples_of(cache.self_attention_cache), _tuples_of(cache.cross_attention_cache)
        return tuple(own + cross for own, cross in zip(*halves))
    return tuple(tuple(layer[:2]) for layer in cache)
