"""Stands between generate() and the methods that an old model brings for it.

Such a model makes its own cache, calls it `past_key_values`, works out its own positions, and always gets a mask.
"""

from __future__ import annotations

import functools
import inspect
from contextvars import ContextVar
from typing import Any

import torch
from transformers import cache_utils
from transformers.generation.utils import GenerationMixin

from hfpatch.bugs.transformers.old_code._classes import is_foreign, takes
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_OLD = "past_key_values"
_LIBRARYS = GenerationMixin.prepare_inputs_for_generation
_KEY = "cache" if "cache" in inspect.signature(_LIBRARYS).parameters else _OLD  # in generate()'s own dict
_NEEDS_POSITIONS = hasattr(GenerationMixin, "_get_initial_cache_position")
_BOOKKEEPING = ("next_sequence_length", "is_first_iteration", "cache_position")

in_old_method: ContextVar[bool] = ContextVar("hfpatch_in_old_method", default=False)
_in_generate: ContextVar[bool] = ContextVar("hfpatch_in_generate", default=False)


class OldProtocol:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._prepare = patch.wrap_later(self._prepare_inputs, lenient=True)
        self._update = patch.wrap_later(self._update_kwargs, lenient=True)
        self._reorder = patch.wrap_later(_reorder_cache)
        self._positions = patch.wrap_later(self._with_positions)
        self._wrap_library(patch)

    def adapt(self, cls: Any) -> None:
        if not issubclass(cls, GenerationMixin):
            return
        if is_foreign(cls._update_model_kwargs_for_generation):
            self._update.put_on(cls, "_update_model_kwargs_for_generation")
        if self.is_old(cls):
            if hasattr(GenerationMixin, "_prepare_position_ids_for_generation"):
                self._positions.put_on(GenerationMixin, "prepare_inputs_for_generation", at_once=True)
            if is_foreign(cls.prepare_inputs_for_generation):
                self._prepare.put_on(cls, "prepare_inputs_for_generation")
            if is_foreign(getattr(cls, "_reorder_cache", GenerationMixin)):
                self._reorder.put_on(cls, "_reorder_cache")

    def is_old(self, cls: Any) -> bool:
        return _has_old_methods(cls) and self._patch.written_before("transformers", "4.54.0")

    def _prepare_inputs(self, call: Call) -> Any:
        model = call.instance
        if in_old_method.get():  # an override further up has called it
            return call.proceed()
        method = type(model).prepare_inputs_for_generation
        past = call.get(_KEY) if call.get(_KEY) is not None else call.get(_OLD)
        is_empty = isinstance(past, cache_utils.Cache) and not past.get_seq_length()
        if is_empty and "Static" not in type(past).__name__ and not _wants_a_cache(type(model)):
            past = None
        named = inspect.signature(method).parameters
        unwanted = [name for name in (*_BOOKKEEPING, "use_cache") if name not in named and not takes(method, name)]
        unwanted += [_KEY] * (_KEY != _OLD)
        changes = {_OLD: past} if past is not None or _OLD in named else {}
        # Its name until 4.26. Later code that still names it got none, and has never run with one.
        if "past" in named and _OLD not in named and self._patch.written_before("transformers", "4.26.0"):
            unwanted, changes = [*unwanted, _OLD], {"past": past}
        if _wants_a_cache(type(model)) and call.get("cache_position") is None and takes(method, "cache_position"):
            changes["cache_position"] = _new_positions(call, past)
        with holding(in_old_method, True):
            return call.without(*unwanted).proceed(**changes)

    def _with_positions(self, call: Call) -> Any:
        """For an old model that hands over to it. It used to work the positions out from the mask."""
        model, mask = call.instance, call.get("attention_mask")
        if (
            not self.is_old(type(model))
            or call.get("position_ids") is not None
            or mask is None
            or model.config.is_encoder_decoder
        ):
            return call.proceed()
        if "position_ids" not in inspect.signature(model.forward).parameters:
            return call.proceed()
        return call.proceed(position_ids=(mask.long().cumsum(-1) - 1).masked_fill(mask == 0, 1))

    def _update_kwargs(self, call: Call) -> Any:
        model, given = call.instance, call.get("model_kwargs")
        if in_old_method.get() or not isinstance(given, dict):
            return call.proceed()
        method, positions = type(model)._update_model_kwargs_for_generation, given.get("cache_position")
        unwanted = [name for name in ("num_new_tokens", "model_inputs") if not takes(method, name)]
        renames = _KEY != _OLD and _in_generate.get()  # a loop of the user's own has the old name throughout
        if renames:
            given = {_OLD if name == _KEY else name: value for name, value in given.items()}
        with holding(in_old_method, True):
            updated = call.without(*unwanted).proceed(model_kwargs=given)
        if renames and _OLD in updated:
            updated[_KEY] = updated.pop(_OLD)
        if positions is not None and updated.get("cache_position") is positions:
            following = positions[-1:] + 1
            keeps_all = not updated.get("use_cache", True)
            updated["cache_position"] = torch.cat([positions, following]) if keeps_all else following
        return updated

    def _wrap_library(self, patch: Patch) -> None:
        def is_old(call: Call) -> bool:
            return self.is_old(type(call.instance))

        @patch.wrap("transformers.generation.utils:GenerationMixin._update_model_kwargs_for_generation", lenient=True)
        def update(call: Call) -> Any:
            if "standardize_cache_format" in call and not takes(call.original, "standardize_cache_format"):
                call = call.without("standardize_cache_format")
            given, from_old_method = call.model_kwargs, in_old_method.get()
            positions = given.get("cache_position")
            if positions is None and _NEEDS_POSITIONS:
                given["cache_position"] = torch.zeros(1, dtype=torch.long)  # a decoding loop of the user's has none
            if from_old_method:
                with holding(in_old_method, False):
                    updated = call.proceed()
            else:
                updated = call.proceed()
            if positions is None:
                updated.pop("cache_position", None)
            if _KEY != _OLD and _OLD in call.outputs.keys():  # noqa: SIM118 - `in` warns, and also finds the new name
                updated[_KEY] = call.outputs[_OLD]  # an output class of the model's own
            if _KEY != _OLD and _KEY in updated and (from_old_method or not _in_generate.get()) and is_old(call):
                updated[_OLD] = updated.pop(_KEY)
            return updated

        if hasattr(GenerationMixin, "_prepare_cache_for_generation"):

            @patch.wrap("transformers.generation.utils:GenerationMixin._prepare_cache_for_generation")
            def prepare_cache(call: Call) -> Any:
                asked_for_one = call.generation_config.cache_implementation is not None
                makes_its_own = is_old(call) and not _wants_a_cache(type(call.self))
                return None if makes_its_own and not asked_for_one else call.proceed()

        if hasattr(GenerationMixin, "_reorder_cache"):

            @patch.wrap("transformers.generation.utils:GenerationMixin._reorder_cache")
            def reorder(call: Call) -> Any:
                """The library's model that an old one extends had its own, for tuples with the batch first."""
                if not is_old(call) or not any(
                    each.__module__.startswith("transformers.models.") for each in type(call.self).__mro__
                ):
                    return call.proceed()
                rows = call.beam_idx
                return tuple(tuple(each[rows.to(each.device)] for each in layer) for layer in call.past_key_values)

        if hasattr(GenerationMixin, "_prefill"):
            _wrap_version_5(patch, is_old)

        if "get_max_length" in vars(cache_utils.Cache) and hasattr(cache_utils, "CacheLayerMixin"):

            @patch.wrap("transformers.cache_utils:Cache.get_max_length")
            def max_length(call: Call) -> Any:
                """It used to be None where it is -1, and old code crops the mask to any number."""
                length = call.proceed()
                return None if in_old_method.get() and length == -1 else length


def _wrap_version_5(patch: Patch, is_old: Any) -> None:
    @patch.wrap("transformers.generation.utils:GenerationMixin.generate")
    def generate(call: Call) -> Any:
        with holding(_in_generate, True):
            return call.proceed()

    @patch.wrap("transformers.generation.utils:GenerationMixin._prefill")
    def prefill(call: Call) -> Any:
        if not is_old(call):
            return call.proceed()
        given, model = call.model_kwargs, call.self
        if given.get("position_ids", 0) is None:
            del given["position_ids"]
        if given.get("attention_mask", 0) is None:  # dropped, since it was all ones
            length = getattr(call.generation_config, "_mask_length", call.input_ids.shape[1])
            given["attention_mask"] = call.input_ids.new_ones(len(call.input_ids), length)
        if isinstance(given.get(_KEY), (tuple, list)):
            return model(**model.prepare_inputs_for_generation(call.input_ids, **given), return_dict=True)
        return call.proceed()

    @patch.wrap("transformers.generation.utils:GenerationMixin._validate_model_kwargs")
    def validate(call: Call) -> Any:
        if not is_old(call):
            return call.proceed()
        return call.proceed(model_kwargs={name: value for name, value in call.model_kwargs.items() if name != _KEY})

    if not hasattr(GenerationMixin, "_prepare_position_ids_for_generation"):
        return

    @patch.wrap("transformers.generation.utils:GenerationMixin._prepare_position_ids_for_generation")
    def initial_positions(call: Call) -> Any:
        return None if is_old(call) else call.proceed()


@functools.lru_cache(maxsize=256)
def _has_old_methods(cls: Any) -> bool:
    """It has its own inputs or its own forward pass, and shows no sign of knowing today's caches."""
    forwards = [each for each in cls.__mro__ if "forward" in vars(each) and each is not torch.nn.Module]
    if not is_foreign(cls.prepare_inputs_for_generation) and not all(map(is_foreign, forwards)):
        return False
    named = _named_by(cls)
    if "next_sequence_length" in named or (_KEY != _OLD and _KEY in named):
        return False
    return not (_wants_a_cache(cls) and _NEEDS_POSITIONS)


@functools.lru_cache(maxsize=256)
def _named_by(cls: Any) -> set[str]:
    own = [each for each in (cls.forward, cls.prepare_inputs_for_generation) if is_foreign(each)]
    return {name for each in own for name in inspect.signature(each).parameters}


def _wants_a_cache(cls: Any) -> bool:
    """A model of 2024 is given a cache object, and the positions of the tokens that it lacks."""
    return getattr(cls, "_supports_cache_class", False) and "cache_position" in _named_by(cls)


def _new_positions(call: Call, past: Any) -> torch.Tensor:
    tokens, embeddings, held = call.arguments[1], call.get("inputs_embeds"), past.get_seq_length() if past else 0
    length = tokens.shape[1] + (0 if embeddings is None else embeddings.shape[1])
    return torch.arange(held, max(length, held + 1), device=tokens.device)


def _reorder_cache(call: Call) -> Any:
    """The old one takes tuples apart. A cache object came from the library's own layers, and reorders itself."""
    *_, past, beams = call.arguments.values()
    if not isinstance(past, cache_utils.Cache):
        return call.proceed()
    past.reorder_cache(beams)
    return past
