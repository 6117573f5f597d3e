"""The attention masks that models' remote code imports from Llama, BART, OPT and BLOOM."""

from __future__ import annotations

from typing import Sequence

import torch


def _make_causal_mask(
    input_ids_shape: Sequence[int],
    dtype: torch.dtype,
    device: torch.device | None = None,
    past_key_values_length: int = 0,
) -> torch.Tensor:
    hidden = bloom_make_causal_mask(input_ids_shape, device, past_key_values_length)
    return _additive(hidden[:1], dtype).expand(hidden.shape)


def _expand_mask(mask: torch.Tensor, dtype: torch.dtype, tgt_len: int | None = None) -> torch.Tensor:
    return _additive(bloom_expand_mask(mask == 1, tgt_len), dtype)


def _prepare_4d_causal_attention_mask_with_cache_position(
    attention_mask: torch.Tensor | None,
    sequence_length: int,
    target_length: int,
    dtype: torch.dtype,
    device: torch.device,
    min_dtype: float,
    cache_position: torch.Tensor,
    batch_size: int,
) -> torch.Tensor:
    if attention_mask is not None and attention_mask.dim() == 4:
        return attention_mask
    hidden = (torch.arange(target_length, device=device) > cache_position[:, None]).repeat(batch_size, 1, 1, 1)
    if attention_mask is not None:
        hidden[..., : attention_mask.shape[1]] |= attention_mask[:, None, None] == 0
    return torch.zeros(hidden.shape, dtype=dtype, device=device).masked_fill(hidden, min_dtype)


def bloom_make_causal_mask(
    input_ids_shape: Sequence[int], device: torch.device | None, past_key_values_length: int
) -> torch.Tensor:
    """True where a token must not look."""
    batch, length = input_ids_shape
    keys = torch.arange(past_key_values_length + length, device=device)
    return (keys > keys[past_key_values_length:, None]).expand(batch, 1, -1, -1)


def bloom_expand_mask(mask: torch.Tensor, tgt_length: int | None) -> torch.Tensor:
    return mask.logical_not()[:, None, None, :].expand(-1, 1, mask.shape[1] if tgt_length is None else tgt_length, -1)


def _additive(hidden: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return torch.zeros(hidden.shape, dtype=dtype, device=hidden.device).masked_fill(hidden, torch.finfo(dtype).min)
