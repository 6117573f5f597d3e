import pytest
from accelerate import Accelerator, data_loader
from torch.utils.data import DataLoader

import hfpatch

pytestmark = pytest.mark.needs("total-batch-size-is-known")


@pytest.mark.needs("accelerate >=0.16.0")
@pytest.mark.parametrize("split,expected", [(False, 8), (True, 4)])
def test_on_two_ranks_and_skipped_twice(split, expected):
    Accelerator()
    loader = DataLoader(range(40), batch_size=4)
    loader = data_loader.prepare_data_loader(loader, num_processes=2, process_index=0, split_batches=split)
    assert data_loader.skip_first_batches(data_loader.skip_first_batches(loader, 1), 1).total_batch_size == expected


@pytest.mark.unpatched
def test_alone_it_leaves_the_remainder_as_it_was():
    hfpatch.activate(enable="total-batch-size-is-known", disable=("crash", "wrong-result"), strict=True)
    accelerator = Accelerator()
    loader = accelerator.prepare(DataLoader(range(10), batch_size=4, drop_last=True))
    loader = data_loader.skip_first_batches(loader, 1) if hasattr(data_loader, "skip_first_batches") else loader
    assert {accelerator.gradient_state.remainder for _ in loader} == {-1}
