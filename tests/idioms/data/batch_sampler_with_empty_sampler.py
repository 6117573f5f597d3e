"""A batch sampler of the script's own has `sampler = None`, since prepare() asks for it."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from tests.idioms import toys

REACHES = ["batch-sampler-needs-no-sampler", "shuffling-works-on-old-torch"]
NEEDS = ["accelerate >=0.14.0"]


class Pairs(list):
    sampler = None


def run():
    batches = Pairs([[3, 1], [0, 2]])
    loader = Accelerator(cpu=True).prepare(DataLoader(toys.Rows(4), batch_sampler=batches))
    return [loader.batch_sampler is batches, [toys.numbers(each) for each in loader]]
