"""Compares one layer of attention with the formula."""

from __future__ import annotations

import torch
from transformers import OPTConfig, OPTModel

EXPECTED = {"scaled once": True}


def probe() -> object:
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "word_embed_proj_dim": 16, "ffn_dim": 4, "num_hidden_layers": 1, "vocab_size": 8}
    model = OPTModel(OPTConfig(**sizes, num_attention_heads=1, init_std=0.5)).eval()
    layer = model.decoder.layers[0].self_attn
    seen: dict[str, torch.Tensor] = {}
    layer.q_proj.register_forward_hook(lambda _, inputs, __: seen.update(hidden=inputs[0]))
    layer.out_proj.register_forward_hook(lambda _, inputs, __: seen.update(mixed=inputs[0]))
    model(torch.tensor([[2, 3, 4]]))
    queries, keys, values = (each(seen["hidden"])[0] for each in (layer.q_proj, layer.k_proj, layer.v_proj))
    last = (queries[-1] @ keys.T / 4).softmax(-1) @ values
    return {"scaled once": torch.allclose(seen["mixed"][0, -1], last, atol=1e-4)}
