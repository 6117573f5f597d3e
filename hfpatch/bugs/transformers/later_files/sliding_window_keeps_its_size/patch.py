"""The base model makes the mask. Its forward is wrapped once a model with a window has been built."""

from __future__ import annotations

import copy
from typing import Any

import torch

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import cached_length, exceeds_window, is_the_librarys
from hfpatch.patching.handle import Call, Patch

_MODELS = ("MistralModel", "MixtralModel", "Starcoder2Model", "Phi3Model")


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.post_init")
    def post_init(call: Call) -> Any:
        model = call.self
        classes: tuple[Any, ...] = type(model).__mro__
        for cls in classes:
            # A project that has put its own forward there makes its own mask.
            is_concerned = cls.__name__ in _MODELS and is_the_librarys(cls) and is_the_librarys(cls.forward)
            if is_concerned and (model.config.sliding_window or RELEASE < (4, 35)) and _has_wrong_mask(model):
                masking.put_on(cls, "forward", at_once=True)
        return call.proceed()

    def forward(call: Call) -> Any:
        if RELEASE >= (4, 35) and not exceeds_window(call):
            return call.proceed()
        model, mask, cache = call.self, call.get("attention_mask"), call.get("past_key_values")
        given = call.get("input_ids") if call.get("inputs_embeds") is None else call.get("inputs_embeds")
        if given is None:
            return call.proceed()
        window, length = model.config.sliding_window, given.shape[1] + cached_length(cache)
        if window is None and RELEASE < (4, 35):  # it cannot do without one
            patch.acted()
            return call.proceed(self=_with_window(model, length))
        if not window or length <= window or not _has_wrong_mask(model) or hasattr(cache, "window_length"):
            return call.proceed()
        if mask is not None and mask.shape != (len(given), length):
            return call.proceed()
        patch.fired()
        if RELEASE < (4, 35) and given.shape[1] == 1:  # one new token gets only the mask of the padding
            return call.proceed(attention_mask=_windowed(mask, given, length, window)[:, 0, 0])
        if (4, 37) <= RELEASE < (4, 40) and model._attn_implementation == "sdpa":
            return call.proceed(attention_mask=_windowed(mask, given, length, window).to(model.dtype))
        if RELEASE >= (4, 42):  # these add such a mask to the scores as it is
            hidden = ~_windowed(mask, given, length, window)
            return call.proceed(attention_mask=hidden.to(model.dtype) * torch.finfo(model.dtype).min)
        return call.proceed(self=_with_window(model, window - 1))

    masking = patch.wrap_later(forward)


def _has_wrong_mask(model: Any) -> bool:
    if RELEASE < (4, 37):
        return RELEASE < (4, 35) and not getattr(model.config, "_flash_attn_2_enabled", False)
    if RELEASE >= (4, 42) and any(each.__name__ == "MistralModel" for each in type(model).__mro__):
        return False
    return model._attn_implementation in (("sdpa",) if RELEASE < (4, 39) else ("sdpa", "eager"))


def _with_window(model: Any, window: int) -> Any:
    """The copy has the same layers, and they keep their own config."""
    other = copy.copy(model)
    other.config = copy.copy(model.config)
    other.config.sliding_window = window
    return other


def _windowed(mask: torch.Tensor | None, given: torch.Tensor, length: int, window: int) -> torch.Tensor:
    """Of four dimensions. A token always sees itself: SDPA gives NaN for a row of padding that sees nothing."""
    places = torch.arange(length, device=given.device)
    distance = places[-given.shape[1] :, None] - places
    seen = ((distance >= 0) & (distance < window)).expand(len(given), 1, -1, -1)
    return seen if mask is None else (seen & mask[:, None, None].bool().to(given.device)) | (distance == 0)
