"""A subclass that spells out the parameters of forward() as they were in 2023."""

from typing import Any

import torch
import transformers

EXPECTED = True


def probe() -> bool:
    base: Any = getattr(transformers, "LlamaForCausalLM", transformers.GPTNeoXForCausalLM)

    class Spelled(base):
        def forward(
            self,
            input_ids: Any = None,
            attention_mask: Any = None,
            position_ids: Any = None,
            past_key_values: Any = None,
            inputs_embeds: Any = None,
            use_cache: Any = None,
            output_attentions: Any = None,
            output_hidden_states: Any = None,
            return_dict: Any = None,
        ) -> Any:
            more = {} if position_ids is None else {"position_ids": position_ids}
            cache = {"past_key_values": past_key_values, "use_cache": use_cache}
            return super().forward(input_ids, attention_mask=attention_mask, return_dict=True, **cache, **more)

    class HandingOn(Spelled):
        """From transformers 5.4 to 5.23, only such a method lets the new keywords through."""

        def prepare_inputs_for_generation(self, input_ids: Any, **kwargs: Any) -> Any:
            return {"input_ids": input_ids, **{name: each for name, each in kwargs.items() if each is not None}}

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    plain, *olds = (each(base.config_class(vocab_size=16, **sizes)).eval() for each in (base, Spelled, HandingOn))
    for old in olds:
        old.load_state_dict(plain.state_dict())
    prompt = {"input_ids": torch.tensor([[3, 5, 9]]), "max_new_tokens": 3, "pad_token_id": 0}
    right = plain.generate(**prompt)
    return all(torch.equal(right, old.generate(**prompt, use_cache=type(old) is Spelled)) for old in olds)
