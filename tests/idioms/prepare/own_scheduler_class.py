"""timm's schedulers are no LRScheduler. Scripts pass them through prepare() with the rest, and get them back."""

from accelerate import Accelerator

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-passes-other-objects"]


class Warmup:
    def __init__(self, optimizer):
        self.optimizer = optimizer

    @counted
    def step_update(self, number):
        self.optimizer.param_groups[0]["lr"] = 0.01 * number


def run():
    accelerator, net = Accelerator(), Net()
    optimizer = adamw(net)
    warmup = Warmup(optimizer)
    model, optimizer, batches, prepared = accelerator.prepare(net, optimizer, loader(6), warmup)
    for number, batch in enumerate(batches, 1):
        prepared.step_update(number)
        train_on(batch, accelerator, model, optimizer)
    return model, prepared is warmup
