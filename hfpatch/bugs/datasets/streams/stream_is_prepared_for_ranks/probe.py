from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader

from hfpatch.bugs.datasets.streams._probing import numbers

EXPECTED = 12


def probe() -> object:
    Accelerator(cpu=True)
    loaders = (prepare_data_loader(DataLoader(numbers(), 2), num_processes=2, process_index=rank) for rank in (0, 1))
    return len({each for loader in loaders for batch in loader for each in batch["n"].tolist()})
