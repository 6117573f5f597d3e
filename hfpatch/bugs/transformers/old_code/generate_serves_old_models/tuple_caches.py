"""The library's own models no longer take a cache that is made of tuples, as prefix tuning builds one."""

from __future__ import annotations

import copy
import inspect
from typing import Any, Callable

from transformers import cache_utils

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def taker(patch: Patch, is_old: Callable[[Any], bool]) -> Callable[[Any], None]:
    """Its result makes a model class take them."""
    if RELEASE < (4, 48) or not patch.written_before("transformers", "5.0.0"):
        return lambda cls: None

    # Until then a model that was given no cache returned tuples, which no later call could change.
    keeps_own = patch.written_before("transformers", "4.48.0")

    def with_cache(call: Call) -> Any:
        name, past = "cache", call.get("cache")
        if past is None:
            name, past = "past_key_values", call.get("past_key_values")
        if isinstance(past, (tuple, list)) and past and _holds_attention(past[0]):
            patch.fired()
            own = _cache_of([layer[:2] for layer in past])
            if len(past[0]) == 4:
                own = cache_utils.EncoderDecoderCache(own, _cache_of([layer[2:] for layer in past]))
            return _with_caches(call.proceed(**{name: own}), _tuples_of)
        if not keeps_own or (past is not None and not getattr(past, _FOR_TUPLES, False)):
            return call.proceed()
        return _with_caches(call.proceed() if past is None else call.proceed(**{name: _copy_of(past)}), _marked)

    @patch.wrap("transformers.generation.utils:GenerationMixin.generate")
    def generate(call: Call) -> Any:
        has_own_tuples = isinstance(call.get("past_key_values"), (tuple, list)) and is_old(type(call.instance))
        return call.proceed() if has_own_tuples else with_cache(call)

    wrap = patch.wrap_later(with_cache)

    def take_tuples(cls: Any) -> None:
        owner = next(each for each in cls.__mro__ if "forward" in vars(each))
        is_a_body = owner.__module__.startswith("transformers.models.") and owner.__name__.endswith(_BODIES)
        if (
            is_a_body
            and getattr(owner, "_supports_cache_class", True)
            and {"past_key_values", "cache"} & inspect.signature(owner.forward).parameters.keys()
        ):
            wrap.put_on(owner, "forward", at_once=True)

    return take_tuples


_BODIES = ("Model", "ForCausalLM", "ForConditionalGeneration")
_FOR_TUPLES = "_stands_for_tuples"


def _with_caches(outputs: Any, convert: Callable[[Any], Any]) -> Any:
    if type(outputs) is tuple:
        return tuple(convert(each) if isinstance(each, cache_utils.Cache) else each for each in outputs)
    for name, value in list(outputs.items()) if isinstance(outputs, dict) else ():
        if isinstance(value, cache_utils.Cache):
            outputs[name] = convert(value)
    return outputs


def _marked(cache: Any) -> Any:
    halves = _halves(cache) or [cache]
    layers = [layer for each in halves for layer in getattr(each, "layers", ())]
    if all(type(each) is cache_utils.DynamicCache for each in halves) and all(map(_only_grows, layers)):
        setattr(cache, _FOR_TUPLES, True)
    return cache


def _only_grows(layer: Any) -> bool:
    """It makes new tensors at each step, and never writes into those that it holds."""
    return type(layer).__name__ in ("DynamicLayer", "DynamicSlidingWindowLayer")


def _halves(cache: Any) -> list[Any]:
    is_pair = isinstance(cache, cache_utils.EncoderDecoderCache)
    return [cache.self_attention_cache, cache.cross_attention_cache] if is_pair else []


def _copy_of(cache: Any) -> Any:
    """It shares the tensors."""
    twin = object.__new__(type(cache))
    for name, value in vars(cache).items():
        if name == "layers":
            value = [copy.copy(layer) for layer in value]
        elif isinstance(value, (cache_utils.Cache, list, dict)):
            value = _copy_of(value) if isinstance(value, cache_utils.Cache) else copy.copy(value)
        if name != _FOR_TUPLES:
            vars(twin)[name] = value
    return twin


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
