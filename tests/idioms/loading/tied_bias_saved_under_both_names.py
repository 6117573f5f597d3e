"""A .bin checkpoint has both names of a tied bias. It is loaded as it is, in another dtype and with more tokens."""

import torch
from transformers import RobertaConfig, RobertaForMaskedLM

REACHES = ["tied-weights-keep-loaded-values"]
NEEDS = ["tied-weights-keep-loaded-values"]


def run():
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = RobertaForMaskedLM(RobertaConfig(**sizes, vocab_size=4, tie_word_embeddings=False))
    model.lm_head.bias.data = torch.arange(4.0)
    model.save_pretrained("model", safe_serialization=False)
    options = ({}, {"torch_dtype": torch.float64}, {"vocab_size": 6, "ignore_mismatched_sizes": True})
    models = [RobertaForMaskedLM.from_pretrained("model", **each) for each in options]
    return models, [each.lm_head.bias is each.lm_head.decoder.bias for each in models]
