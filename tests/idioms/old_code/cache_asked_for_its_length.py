"""A model feeds the last token only once its cache holds something."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from tests.idioms.harness.calls import count

REACHES = ["prompt-survives-empty-cache"]
NEEDS = ["prompt-survives-empty-cache"]


class Asking(LlamaForCausalLM):
    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, **unused):
        count("prepare")
        new = input_ids[:, -1:] if past_key_values.get_seq_length() else input_ids
        return {"input_ids": new, "past_key_values": past_key_values, "use_cache": True}


def run():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    return Asking(LlamaConfig(vocab_size=16, **sizes)).generate(
        torch.tensor([[3, 4]]), max_new_tokens=3, pad_token_id=0
    )
