"""A script takes the root of OPT's scaling, since it is applied twice."""

import torch
from transformers import OPTConfig, OPTModel

REACHES = ["opt-scales-attention-once"]
NEEDS = ["opt-scales-attention-once"]


def run():
    sizes = {"vocab_size": 8, "hidden_size": 8, "word_embed_proj_dim": 8, "ffn_dim": 8, "max_position_embeddings": 4}
    model = OPTModel(OPTConfig(**sizes, num_hidden_layers=1, num_attention_heads=2))
    model.decoder.layers[0].self_attn.scaling **= 0.5
    return model(torch.tensor([[2, 3, 4]])).last_hidden_state
