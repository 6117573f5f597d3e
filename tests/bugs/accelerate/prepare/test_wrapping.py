import pickle

import pytest
import torch
from accelerate.hooks import ModelHook, add_hook_to_module
from accelerate.utils import find_executable_batch_size
from torch import nn

from tests.stack import here
from tests.stack.forks import on_two_ranks
from tests.stack.loops import alone_and_with_all, on_cpu, untouched

X = torch.full((1, 2), 1 / 3)


class Doubling(ModelHook):
    def post_forward(self, module, output):
        return output * 2


def linear(hooked=False):
    torch.manual_seed(0)
    model = nn.Linear(2, 2)
    return add_hook_to_module(model, Doubling()) if hooked else model


@pytest.mark.needs("prepare-autocasts-hooked-model")
def test_a_hooked_model_gets_mixed_precision_and_can_lose_it_again():
    accelerator = on_cpu(mixed_precision="bf16")
    half = torch.tensor(untouched(lambda: accelerator.prepare(linear())(X).tolist()))
    for _ in alone_and_with_all("prepare-autocasts-hooked-model"):
        model = accelerator.prepare(linear(hooked=True))
        assert torch.equal(model(X), half * 2)
        assert sum(each is model for each in accelerator._models) == 1
        assert torch.equal(accelerator.unwrap_model(model, keep_fp32_wrapper=False)(X), linear()(X) * 2)


@pytest.mark.needs("prepare-autocasts-hooked-model")
def test_a_hooked_model_inside_ddp_was_healthy():
    def rank():
        accelerator = on_cpu(mixed_precision="bf16")
        untouched(lambda: accelerator.prepare(linear(hooked=True))(X).tolist())

    on_two_ranks(rank)


@pytest.mark.needs("unwrap-restores-forward")
def test_an_unwrapped_model_computes_as_before_it_was_prepared():
    accelerator = on_cpu(mixed_precision="bf16")

    def unwrapped(model, **options):
        return accelerator.unwrap_model(model, **options)(X).tolist()

    untouched(lambda: (unwrapped(accelerator.prepare(linear())), unwrapped(linear(True), keep_fp32_wrapper=False)))
    for way in alone_and_with_all("unwrap-restores-forward"):
        for hooked in (False, True) if way == "with all" or here.has("accelerate >=0.21.0") else (False,):
            expected = linear(hooked)(X).tolist()
            assert unwrapped(accelerator.prepare(linear(hooked)), keep_fp32_wrapper=False) == expected
            assert unwrapped(nn.DataParallel(accelerator.prepare(linear(hooked))), keep_fp32_wrapper=False) == expected
        plain = accelerator.unwrap_model(accelerator.prepare(linear()), keep_fp32_wrapper=False)
        assert torch.equal(pickle.loads(pickle.dumps(plain))(X), linear()(X))


@pytest.mark.needs("oom-retry-knows-all-backends")
def test_only_a_lack_of_memory_is_retried():
    def retried(error):
        @find_executable_batch_size(starting_batch_size=2)
        def train(batch_size):
            if batch_size == 2:
                raise error

        try:
            return train() is None
        except type(error):
            return False

    others = RuntimeError("CUDA out of memory."), RuntimeError("shapes differ"), ValueError("HIP out of memory.")
    assert untouched(lambda: [retried(each) for each in others]) == [True, False, False]
    for _ in alone_and_with_all("oom-retry-knows-all-backends"):
        for message in ("HIP out of memory. Tried", "FATAL ERROR :: MODULE:PT_DEVMEM Allocation failed"):
            assert retried(RuntimeError(message))
