import tempfile

import torch
from transformers import GPT2Config, GPT2Model

EXPECTED = True


def probe() -> bool:
    model = GPT2Model(GPT2Config(vocab_size=4, n_positions=4, n_embd=4, n_layer=1, n_head=1)).eval()
    model.save_pretrained(folder := tempfile.mkdtemp())
    loaded = GPT2Model.from_pretrained(folder, device_map={"": torch.device("cpu")})  # the oldest refuses "cpu"
    tokens = torch.tensor([[0, 1]])
    return torch.equal(loaded(tokens)[0], model(tokens)[0])
