"""prepare_model_for_int8_training(), as it was before peft 0.3."""

from typing import Any, Sequence

import torch


class CastOutputToFloat(torch.nn.Sequential):
    """The head is its item 0, in the keys of a checkpoint too."""

    def __init__(self, head: torch.nn.Module) -> None:
        super().__init__(head)
        self._input_dtype = head.weight.dtype

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self[0](hidden.to(self._input_dtype)).float()


def prepare_model_for_int8_training(
    model: Any,
    output_embedding_layer_name: str = "lm_head",
    use_gradient_checkpointing: bool = True,
    layer_norm_names: Sequence[str] = ("layer_norm",),
) -> Any:
    """Only the norms of a quantized model, and the head's outputs, become float32."""
    model.requires_grad_(False)
    if getattr(model, "is_loaded_in_8bit", False):
        for name, weight in model.named_parameters():
            if weight.dim() == 1 and any(each in name for each in layer_norm_names):
                weight.data = weight.data.float()
        if use_gradient_checkpointing:
            model.enable_input_require_grads()
            model.gradient_checkpointing_enable()
    if hasattr(model, output_embedding_layer_name):
        setattr(model, output_embedding_layer_name, CastOutputToFloat(getattr(model, output_embedding_layer_name)))
    return model
