import pytest
from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader


@pytest.mark.needs("batch-sampler-needs-no-sampler")
def test_a_loader_is_not_split_twice():
    Accelerator(cpu=True)
    loader = prepare_data_loader(DataLoader(range(8), batch_size=2), num_processes=2, process_index=0)
    assert [each.tolist() for each in loader] == [[0, 1], [4, 5]]
    with pytest.raises(AttributeError, match="'BatchSamplerShard' object has no attribute 'sampler'"):
        prepare_data_loader(loader, num_processes=2, process_index=0)
