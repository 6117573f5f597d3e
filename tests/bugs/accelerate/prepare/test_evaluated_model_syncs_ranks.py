import pytest
from torch import nn

from tests.stack.forks import on_two_ranks
from tests.stack.loops import on_cpu


@pytest.mark.needs("evaluated-model-syncs-ranks")
def test_a_model_that_is_frozen_or_in_ddp_gets_no_wrapper():
    def rank():
        accelerator = on_cpu()
        models = [nn.Linear(1, 1).requires_grad_(False), nn.parallel.DistributedDataParallel(nn.Linear(1, 1))]
        return [accelerator.prepare(accelerator.prepare_model(each, evaluation_mode=True)) is each for each in models]

    assert on_two_ranks(rank) == [[True, True]] * 2
