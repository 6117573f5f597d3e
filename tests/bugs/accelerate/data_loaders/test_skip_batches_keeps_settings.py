import pytest
from accelerate import Accelerator
from torch.utils.data import DataLoader

pytestmark = pytest.mark.needs("skip-batches-keeps-settings")


@pytest.mark.needs("accelerate >=0.30.0")
def test_a_sharded_loader_keeps_non_blocking_and_drop_last():
    from accelerate import data_loader

    Accelerator()
    loader = data_loader.prepare_data_loader(DataLoader(range(9), 2, drop_last=True), non_blocking=True)
    skipping = data_loader.skip_first_batches(loader, 1)
    assert skipping._non_blocking and skipping._drop_last and len(list(skipping)) == 3
