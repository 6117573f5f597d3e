"""A strict load of BERT's weights as they were saved before 4.31."""

import torch
from transformers import BertConfig, BertModel

EXPECTED = True


def probe() -> bool:
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    trained, fresh = (BertModel(BertConfig(vocab_size=8, max_position_embeddings=4, **sizes)) for _ in range(2))
    fresh.load_state_dict({**trained.state_dict(), "embeddings.position_ids": torch.arange(4)[None]})
    return all(map(torch.equal, trained.parameters(), fresh.parameters()))
