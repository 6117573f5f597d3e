"""Pre-training reads a stream that has no length, which rank 0 deals out, and which can be read only once."""

from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, adamw, train_on

REACHES = ["accumulation-survives-evaluation", "abandoned-dataloader-is-freed"]
RANKS = 2


class Stream(IterableDataset):
    def __init__(self):
        self.rows = iter(Rows(12))

    @counted
    def __iter__(self):
        return self.rows


def run():
    accelerator, net = Accelerator(cpu=True, gradient_accumulation_steps=2), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), DataLoader(Stream(), batch_size=2))
    return [train_on(batch, accelerator, model, optimizer) for batch in batches], net.seen, net
