import pytest
import torch
from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate.data_loaders.set_epoch_reaches_batch_sampler.probe import Rotating

pytestmark = pytest.mark.needs("set-epoch-reaches-batch-sampler")


def prepared(ranks=1):
    Accelerator()
    own = Rotating()
    return own, prepare_data_loader(DataLoader(range(8), batch_sampler=own), num_processes=ranks, process_index=0)


@pytest.mark.parametrize("ranks", [1, 2])
def test_it_hears_of_an_epoch_that_is_set_and_of_the_next(ranks):
    own, loader = prepared(ranks)
    loader.set_epoch(5)
    assert own.epoch == 5
    assert [torch.cat(list(loader))[0].item() for _ in range(2)] == [5, 6]


@pytest.mark.parametrize("by_attribute", [False, True])
def test_the_scripts_own_epoch_stands(by_attribute):
    own, loader = prepared()
    for epoch in (3, 3, 0):
        setattr(own, "epoch", epoch) if by_attribute else own.set_epoch(epoch)
        assert torch.cat(list(loader))[0].item() == epoch
