"""from_pretrained() renames every "gamma" to "weight" and "beta" to "bias", for the sake of early BERT checkpoints.

Up to four places do that, most of them inline, and each first asks `"gamma" in key`. So the keys that the model
has under their own names travel as strings that say no.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Iterable

from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, with_argument

_RENAMED = ("gamma", "beta")

_kept: ContextVar[dict[str, str] | None] = ContextVar("kept", default=None)


class _Verbatim(str):
    def __contains__(self, part: object) -> bool:
        return part not in _RENAMED and super().__contains__(str(part))

    def __reduce__(self) -> tuple[Any, ...]:  # it may end up in the loading info
        return str, (str(self),)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._load_pretrained_model")
    def load_pretrained_model(original: Original, cls: type, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        keys = argument(args, kwargs, 1, "loaded_keys") or ()
        kept: dict[str, str] = {key: _Verbatim(key) for key in _own_names(model, keys)}
        if kept:
            patch.fired()
            whole = argument(args, kwargs, 0, "state_dict")  # None if the files are read one by one
            args, kwargs = with_argument(args, kwargs, 0, "state_dict", _rekeyed(whole, kept))
            args, kwargs = with_argument(args, kwargs, 1, "loaded_keys", [kept.get(key, key) for key in keys])
        token = _kept.set(kept)
        try:
            return original(cls, model, *args, **kwargs)
        finally:
            _kept.reset(token)

    @patch.wrap("transformers.modeling_utils:load_state_dict")
    def load_state_dict(original: Original, *args: Any, **kwargs: Any) -> Any:
        return _rekeyed(original(*args, **kwargs), _kept.get())


def _own_names(model: nn.Module, keys: Iterable[str]) -> list[str]:
    """The keys in danger that the model has, with or without its base model's prefix."""
    in_danger = [key for key in keys if any(word in key for word in _RENAMED)]
    names = model.state_dict().keys() if in_danger else ()
    prefix = f"{model.base_model_prefix}."
    spellings = {*names, *(prefix + name for name in names)}
    return [key for key in in_danger if key in spellings or prefix + key in names]


def _rekeyed(state_dict: Any, kept: dict[str, str] | None) -> Any:
    if state_dict is None or not kept:
        return state_dict
    rekeyed = type(state_dict)((kept.get(key, key), value) for key, value in state_dict.items())
    if hasattr(state_dict, "_metadata"):
        rekeyed._metadata = state_dict._metadata
    return rekeyed
