"""A head whose two biases were trained apart is saved with both, and loaded onto the CPU and the disk."""

import torch
from transformers import BertConfig, BertForMaskedLM

REACHES = [
    "frozen-weights-stay-frozen",
    "loaded-weights-keep-their-rows",
    "masked-head-keeps-its-bias",
    "tied-head-is-found-on-disk",
]
NEEDS = ["accelerate >=0.21.0", "transformers >=4.35.0,<4.38.0 or transformers >=5.0.0"]


class Filler(BertForMaskedLM):
    pass


def run():
    config = BertConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2)
    model = Filler(config)
    model.cls.predictions.decoder.bias = torch.nn.Parameter(torch.ones(8))
    model.save_pretrained("model")
    places = {"bert.embeddings": "cpu", "bert.encoder": "disk", "cls": "cpu"}
    loaded = Filler.from_pretrained("model", device_map=places, offload_folder="spill")
    return [loaded(torch.tensor([[2, 3]])).logits, [each.requires_grad for each in loaded.parameters()]]
