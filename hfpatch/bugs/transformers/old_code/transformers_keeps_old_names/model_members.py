"""Methods that copies of BERT's, GPT-2's and T5's code call on themselves. torch is imported by the time they run."""

from __future__ import annotations

import contextlib
import inspect
from typing import Any

from hfpatch.bugs.transformers.old_code._descriptors import unless_set
from hfpatch.patching.handle import Call, Patch


class ModuleUtilsMixin:
    def get_head_mask(self: Any, head_mask: Any, num_hidden_layers: int, is_attention_chunked: bool = False) -> Any:
        if head_mask is None:
            return [None] * num_hidden_layers
        spread = self._convert_head_mask_to_5d(head_mask, num_hidden_layers)
        return spread[..., None] if is_attention_chunked else spread

    def _convert_head_mask_to_5d(self: Any, head_mask: Any, num_hidden_layers: int) -> Any:
        by_layer = head_mask.expand(num_hidden_layers, -1) if head_mask.dim() == 1 else head_mask
        return (by_layer[:, None, :, None, None] if by_layer.dim() == 2 else by_layer).to(self.dtype)

    def invert_attention_mask(self: Any, encoder_attention_mask: Any) -> Any:
        return _additive(encoder_attention_mask, self.dtype)

    def get_extended_attention_mask(
        self: Any, attention_mask: Any, input_shape: Any, device: Any = None, dtype: Any = None
    ) -> Any:
        if attention_mask.dim() == 2 and getattr(self.config, "is_decoder", False):
            attention_mask = ModuleUtilsMixin.create_extended_attention_mask_for_decoder(input_shape, attention_mask)
            attention_mask = attention_mask[:, 0]
        return _additive(attention_mask, dtype or self.dtype)

    @staticmethod
    def create_extended_attention_mask_for_decoder(input_shape: Any, attention_mask: Any, device: Any = None) -> Any:
        queries, keys = input_shape[1], attention_mask.shape[1]
        return attention_mask.new_ones(queries, keys).tril(keys - queries) * attention_mask[:, None, None, :]

    def estimate_tokens(self: Any, input_dict: Any) -> int:
        return input_dict[self.main_input_name].numel() if self.main_input_name in input_dict else 0

    def floating_point_ops(self: Any, input_dict: Any, exclude_embeddings: bool = True) -> int:
        weights = self.num_parameters(exclude_embeddings=exclude_embeddings)
        return 6 * ModuleUtilsMixin.estimate_tokens(self, input_dict) * weights


def _additive(mask: Any, dtype: Any) -> Any:
    import torch

    if mask.dim() not in (2, 3):
        raise ValueError(f"an attention mask has two or three dimensions, and this one's shape is {mask.shape}")
    spread = mask[:, None] if mask.dim() == 3 else mask[:, None, None]
    return (1.0 - spread.to(dtype)) * torch.finfo(dtype).min


class PreTrainedModel:
    framework = "pt"
    is_parallelizable = False
    warnings_issued = unless_set(lambda model: vars(model).setdefault("warnings_issued", {}))

    def _tie_or_clone_weights(self: Any, output_embeddings: Any, input_embeddings: Any) -> None:
        output_embeddings.weight = input_embeddings.weight
        self._adjust_bias(output_embeddings, input_embeddings)

    def _get_no_split_modules(self: Any, device_map: Any) -> list[str]:
        return list(self._no_split_modules or ())

    def prune_heads(self: Any, heads_to_prune: dict[int, list[int]]) -> None:
        if not hasattr(self.base_model, "_prune_heads"):
            raise RuntimeError(f"hfpatch: transformers has removed the pruning of {type(self).__name__}'s heads")
        pruned = vars(self.config).setdefault("pruned_heads", {})
        pruned.update({layer: sorted({*pruned.get(layer, ()), *heads}) for layer, heads in heads_to_prune.items()})
        self.base_model._prune_heads(heads_to_prune)


def restore_switch_of_no_init_weights(patch: Patch, names: object, module: Any) -> None:
    def no_init_weights(call: Call) -> Any:
        is_on = call.get("_enable", call.arguments.get(0, True))
        return call.original() if is_on else contextlib.nullcontext()

    function = vars(module).get("no_init_weights")
    if function is not None and not inspect.signature(function).parameters:
        patch.wrap_later(no_init_weights, lenient=True).put_on(module, "no_init_weights")
