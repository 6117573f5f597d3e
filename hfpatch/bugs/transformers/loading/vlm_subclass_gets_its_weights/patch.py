"""from_pretrained() finds a checkpoint's old names by the class itself, and not by its bases."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Sequence

from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, LOAD_WEIGHTS, FromPretrained, Weights
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_MODELS = "transformers.models."
_renamings: ContextVar[Sequence[Any]] = ContextVar("hfpatch_renamings", default=())
_saved: ContextVar[Any] = ContextVar("hfpatch_saved", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils.PreTrainedModel, "_load_pretrained_model"), "it loads in another way")
    if hasattr(modeling_utils.PreTrainedModel, "is_custom_code"):
        _rename_what_is_left(patch)
    else:
        _pass_the_table(patch)


def _rename_what_is_left(patch: Patch) -> None:
    """Only a key that fits nothing is tried the base's way: the subclass may have other layers, or have saved it."""

    @patch.wrap(LOAD_WEIGHTS, stage=Weights.SUBCLASS)
    def load_weights(call: Call) -> Any:
        base = next((each for each in type(call.model).__mro__ if each.__module__.startswith(_MODELS)), None)
        if base is None or base is type(call.model):
            return call.proceed()
        from transformers.conversion_mapping import WeightRenaming, get_model_conversion_mapping

        as_base: Any = object.__new__(base)
        vars(as_base).update(vars(call.model))
        patch.wake()
        with holding(
            _renamings, [each for each in get_model_conversion_mapping(as_base) if isinstance(each, WeightRenaming)]
        ):
            return call.proceed()

    @patch.wrap("transformers.modeling_utils:convert_and_load_state_dict_in_model", dormant=True)
    def convert_and_load(call: Call) -> Any:
        with holding(_saved, call.state_dict):
            return call.proceed()

    @patch.wrap("transformers.core_model_loading:rename_source_key", dormant=True)
    def rename_source_key(call: Call) -> Any:
        first, known = call.proceed(), call.get("meta_state_dict") or {}
        if not _renamings.get() or first[0] in known or call.source_key in known:
            return first
        second = call.proceed(weight_renamings=_renamings.get())
        if second[0] not in known:
            return first
        saved = (_saved.get() or {}).get(call.source_key)
        if saved is not None and second[1] is None and _shape_of(saved) != known[second[0]].shape:
            return first  # a head of the subclass's own
        patch.fired()
        return second


def _shape_of(saved: Any) -> tuple[int, ...]:
    return tuple(saved.get_shape() if hasattr(saved, "get_shape") else saved.shape)


def _pass_the_table(patch: Patch) -> None:
    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.ARGUMENTS)
    def from_pretrained(call: Call) -> Any:
        cls, table = call.cls, "_checkpoint_conversion_mapping"
        if "key_mapping" in call or _is_known(cls) or not getattr(cls, table, None):
            return call.proceed()
        owner = next(each for each in cls.__mro__ if table in vars(each))
        if not _is_known(owner):
            return call.proceed()
        patch.acted()  # the checkpoint may have the new names already
        return call.proceed(key_mapping=getattr(cls, table))


def _is_known(cls: type) -> bool:
    return any(name in cls.__name__.lower() for name in getattr(modeling_utils, "VLMS", ()))
