import pytest
from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate.data_loaders.empty_stream_yields_nothing.probe import Stream
from tests.stack.forks import on_two_ranks

pytestmark = pytest.mark.needs("empty-stream-yields-nothing")


def test_two_ranks_end_together_and_go_on():
    def rank():
        accelerator = Accelerator(cpu=True)
        loaders = [accelerator.prepare(DataLoader(Stream(length), 2, drop_last=True)) for length in (0, 3, 4)]
        return [[batch.tolist() for batch in loader] for loader in loaders]

    assert on_two_ranks(rank) == [[[], [], [[0, 1]]], [[], [], [[2, 3]]]]


@pytest.mark.needs("accelerate >=0.17.0")
def test_it_does_not_stay_the_active_loader():
    accelerator = Accelerator(cpu=True)
    assert list(accelerator.prepare(DataLoader(Stream(0)))) == []
    assert not accelerator.gradient_state.in_dataloader
