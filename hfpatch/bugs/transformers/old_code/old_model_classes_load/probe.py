"""A model that lists its tied weights, and computes a buffer in its constructor."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel

from hfpatch.bugs.transformers.old_code._probing import SumConfig, saved

EXPECTED = {"tied": True, "loaded": True, "buffer": [0, 1, 2]}


class Tied(PreTrainedModel):
    config_class = SumConfig
    _tied_weights_keys = ["head.weight"]  # noqa: RUF012

    def __init__(self, config: SumConfig) -> None:
        super().__init__(config)
        self.embed, self.head = nn.Embedding(3, 2), nn.Linear(2, 3, bias=False)
        self.embed.register_buffer("positions", torch.arange(3), persistent=False)
        self.post_init()

    def _init_weights(self, module: Any) -> None:
        if isinstance(module, nn.Embedding):
            module.weight.data.normal_()

    def get_input_embeddings(self) -> nn.Module:
        return self.embed

    def get_output_embeddings(self) -> nn.Module:
        return self.head


def probe() -> dict[str, object]:
    model = Tied(SumConfig(tie_word_embeddings=True))
    again = Tied.from_pretrained(saved(model))
    return {
        "tied": again.head.weight is again.embed.weight,
        "loaded": torch.equal(again.embed.weight, model.embed.weight),
        "buffer": again.embed.positions.tolist(),
    }
