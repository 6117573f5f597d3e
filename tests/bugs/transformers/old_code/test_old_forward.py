"""generate() serves an old forward() from several threads, and has no wrapper where there is none."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import hfpatch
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
    own = transformers.GenerationMixin.generate
    hfpatch.activate(enable="generate-calls-old-forward", disable=KINDS, strict=True)
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES)).generate(IDS, max_new_tokens=1)
    assert transformers.GenerationMixin.generate is own
