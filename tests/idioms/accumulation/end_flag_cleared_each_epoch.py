"""The workaround for a loader that stays at its end: clear its flag before each epoch."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["accumulation-survives-second-epoch"]
NEEDS = ["accelerate >=0.20.0"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(10))
    updates = []
    for _ in range(2):
        batches.end_of_dataloader = False
        updates += [train_on(batch, accelerator, model, optimizer) for batch in batches]
    return updates, model
