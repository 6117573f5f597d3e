"""Scripts that draw new negatives prepare a loader in each epoch, and so never meet a loader that has ended."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["accumulation-survives-second-epoch", "accumulation-survives-evaluation"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    model, optimizer = accelerator.prepare(net, adamw(net))
    updates = []
    for _ in range(3):
        batches = accelerator.prepare(loader(10, shuffle=True))
        updates += [train_on(batch, accelerator, model, optimizer) for batch in batches]
    return updates, model
