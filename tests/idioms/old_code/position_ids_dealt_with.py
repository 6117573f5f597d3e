"""Code for old checkpoints asserts which keys were unexpected, drops the key in a hook, or retries without it."""

import torch
from transformers import BertConfig, BertModel

REACHES = ["state-dict-takes-old-buffers"]
NEEDS = ["transformers >=4.31.0"]
KEY = "embeddings.position_ids"


def run():
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    source, *models = (BertModel(BertConfig(vocab_size=8, max_position_embeddings=4, **sizes)) for _ in range(4))
    saved = {**source.state_dict(), KEY: torch.arange(4)[None]}
    unexpected = models[0].load_state_dict(saved, strict=False).unexpected_keys
    models[1]._register_load_state_dict_pre_hook(lambda state, *others: state.__delitem__(KEY))
    models[1].load_state_dict(saved)
    try:
        models[2].load_state_dict(saved)
    except RuntimeError:
        models[2].load_state_dict({name: each for name, each in saved.items() if name != KEY})
    return unexpected, models, KEY in saved
