"""The base model makes the mask. Its forward is wrapped once a later model with a window has been built."""

from __future__ import annotations

import copy
from typing import Any

import torch

from hfpatch.bugs.transformers.later_files._configs import library_models
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, SERIES, is_later, written_by
from hfpatch.patching.handle import Call, Patch

_MODELS = ("MistralModel", "MixtralModel", "Starcoder2Model", "Phi3Model")


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.post_init")
    def post_init(call: Call) -> Any:
        config = call.self.config
        for model in library_models(call.self) if is_later(vars(config)) else ():
            if type(model).__name__ in _MODELS and (model.config.sliding_window or SERIES < (4, 35)):
                setattr(model.config, ORIGINAL_VERSION, written_by(vars(config)))
                masking.attach(model)
        return call.proceed()

    def forward(call: Call) -> Any:
        model, mask = call.self, call.attention_mask
        given = call.input_ids if call.inputs_embeds is None else call.inputs_embeds
        if given is None or not is_later(vars(model.config)) or not _has_wrong_mask(model):
            return call.proceed()
        window, length = model.config.sliding_window, given.shape[1] + _cached_length(call.past_key_values)
        if window is None and SERIES < (4, 35):  # it cannot do without one
            patch.acted()
            return call.proceed(self=_with_window(model, length))
        if not window or length <= window or (mask is not None and mask.shape != (len(given), length)):
            return call.proceed()
        patch.fired()
        if SERIES < (4, 35) and given.shape[1] == 1:  # one new token gets only the mask of the padding
            return call.proceed(attention_mask=_windowed(mask, given, length, window)[:, 0, 0])
        if (4, 37) <= SERIES < (4, 40) and model._attn_implementation == "sdpa":
            return call.proceed(attention_mask=_windowed(mask, given, length, window))
        if SERIES >= (4, 42):  # these add such a mask to the scores as it is
            hidden = ~_windowed(mask, given, length, window)
            return call.proceed(attention_mask=hidden.to(model.dtype) * torch.finfo(model.dtype).min)
        return call.proceed(self=_with_window(model, window - 1))

    masking = patch.wrap_override(torch.nn.Module, "forward", forward)


def _has_wrong_mask(model: Any) -> bool:
    if SERIES < (4, 37):
        return SERIES < (4, 35) and not getattr(model.config, "_flash_attn_2_enabled", False)
    if SERIES >= (4, 42) and type(model).__name__ == "MistralModel":
        return False
    return model._attn_implementation in (("sdpa",) if SERIES < (4, 39) else ("sdpa", "eager"))


def _with_window(model: Any, window: int) -> Any:
    """The copy has the same layers, and they keep their own config."""
    other = copy.copy(model)
    other.config = copy.copy(model.config)
    other.config.sliding_window = window
    return other


def _cached_length(cache: Any) -> int:
    if hasattr(cache, "get_seq_length"):
        return cache.get_seq_length()
    return cache[0][0].shape[-2] if cache else 0


def _windowed(mask: torch.Tensor | None, given: torch.Tensor, length: int, window: int) -> torch.Tensor:
    """Of four dimensions. A token always sees itself: SDPA gives NaN for a row of padding that sees nothing."""
    places = torch.arange(length, device=given.device)
    distance = places[-given.shape[1] :, None] - places
    seen = ((distance >= 0) & (distance < window)).expand(len(given), 1, -1, -1)
    return seen if mask is None else (seen & mask[:, None, None].bool().to(given.device)) | (distance == 0)
