"""LLaVA's users drop cache_position themselves, in prepare_inputs_for_generation or in a wrapper of forward."""

import functools

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from tests.idioms.harness.calls import count

REACHES = ["generate-calls-old-forward"]
NEEDS = ["transformers >=4.44.0,<5.0.0"]


class Spelled(LlamaForCausalLM):
    def forward(
        self,
        input_ids=None,
        attention_mask=None,
        position_ids=None,
        past_key_values=None,
        inputs_embeds=None,
        use_cache=None,
        return_dict=None,
    ):
        count("forward")
        return super().forward(input_ids, attention_mask, position_ids, past_key_values, use_cache=use_cache)


class Popping(Spelled):
    def prepare_inputs_for_generation(self, input_ids, **kwargs):
        inputs = super().prepare_inputs_for_generation(input_ids, **kwargs)
        inputs.pop("cache_position")
        return inputs


def run():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    popping, wrapped = (each(LlamaConfig(vocab_size=16, **sizes)) for each in (Popping, Spelled))
    forward = wrapped.forward

    @functools.wraps(forward)
    def without_position(*args, **kwargs):
        del kwargs["cache_position"]
        return forward(*args, **kwargs)

    wrapped.forward = without_position
    texts = [each.generate(torch.tensor([[3, 4]]), max_new_tokens=3, pad_token_id=0) for each in (popping, wrapped)]
    return texts, len(popping._forward_pre_hooks)
