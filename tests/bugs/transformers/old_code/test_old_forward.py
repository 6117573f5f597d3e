"""generate() serves an old forward() from several threads, and has no wrapper where there is none."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

from hfpatch.catalog.entries import KINDS

pytestmark = pytest.mark.needs("generate-calls-old-forward")
SIZES = {"vocab_size": 9, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
IDS = torch.tensor([[3, 4]])


@pytest.mark.share("ends")
def test_one_thread_may_finish_while_another_is_in_a_hook():
    class Spelled(transformers.LlamaForCausalLM):
        def forward(
            self,
            input_ids,
            attention_mask=None,
            position_ids=None,
            past_key_values=None,
            use_cache=None,
            output_attentions=None,
            output_hidden_states=None,
            return_dict=None,
        ):
            return super().forward(input_ids, attention_mask, position_ids, past_key_values, use_cache=use_cache)

    def wait(module, args):
        if threading.current_thread() is threading.main_thread():
            may_end.set()
            other.result(60)
        else:
            is_inside.set()
            may_end.wait(60)

    model, is_inside, may_end = Spelled(transformers.LlamaConfig(**SIZES)), threading.Event(), threading.Event()
    model.register_forward_pre_hook(wait)
    other = ThreadPoolExecutor().submit(model.generate, IDS, max_new_tokens=1)
    assert is_inside.wait(60)
    assert torch.equal(model.generate(IDS, max_new_tokens=1), other.result())
    assert len(model._forward_pre_hooks) == 1


@pytest.mark.unpatched
def test_generate_is_the_librarys_own_for_the_librarys_models():
    """In a new process, since other tests' modules define models with an old forward()."""
    script = f"""if True:
        import torch, transformers
        own = transformers.GenerationMixin.generate
        import hfpatch
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**{SIZES}))
        model.generate(torch.tensor([[3, 4]]), max_new_tokens=1)
        states = {{each.id: each.state for each in hfpatch.status()}}
        assert states["generate-calls-old-forward"] == "applied" and transformers.GenerationMixin.generate is own
    """
    settings = {"HFPATCH": "1", "HFPATCH_ENABLE": "generate-calls-old-forward", "HFPATCH_DISABLE": ",".join(KINDS)}
    subprocess.run([sys.executable, "-c", script], env={**os.environ, **settings, "HFPATCH_STRICT": "1"}, check=True)


@pytest.mark.needs("prompt-survives-empty-cache")
@pytest.mark.parametrize("beams", [1, 2])
def test_a_padded_prompt_is_read_whole(beams):
    class Older(transformers.LlamaForCausalLM):
        def prepare_inputs_for_generation(self, input_ids, past_key_values=None, attention_mask=None, **unused):
            inputs = {"input_ids": input_ids, "position_ids": (attention_mask.cumsum(1) - 1).clamp(min=0)}
            if past_key_values is not None:
                inputs = {name: each[:, -1:] for name, each in inputs.items()}
            return {**inputs, "past_key_values": past_key_values, "attention_mask": attention_mask, "use_cache": True}

    def scores(cls):
        torch.manual_seed(0)
        model, ids = cls(transformers.LlamaConfig(**SIZES, initializer_range=0.5)), torch.tensor([[0, 3, 4], [5, 6, 7]])
        options = {"max_new_tokens": 2, "num_beams": beams, "output_scores": True, "return_dict_in_generate": True}
        return torch.stack(model.generate(ids, attention_mask=(ids > 0).long(), pad_token_id=0, **options).scores)

    assert torch.allclose(scores(Older), scores(transformers.LlamaForCausalLM), atol=1e-5)


@pytest.mark.needs("transformers >=5.24.0")
def test_a_static_cache_works_where_no_positions_are_passed():
    class Spelled(transformers.LlamaForCausalLM):
        def forward(
            self,
            input_ids,
            attention_mask=None,
            position_ids=None,
            past_key_values=None,
            use_cache=None,
            return_dict=None,
        ):
            return super().forward(input_ids, attention_mask, position_ids, past_key_values, use_cache=use_cache)

    model = Spelled(transformers.LlamaConfig(**SIZES, initializer_range=0.5, eos_token_id=None))
    static = model.generate(IDS, max_new_tokens=6, cache_implementation="static")
    assert torch.equal(static, model.generate(IDS, max_new_tokens=6))
