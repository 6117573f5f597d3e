"""`next(iter(loader))` shows a sample batch of a loader that is then thrown away, and training goes on with another."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["abandoned-dataloader-is-freed", "empty-dataloader-yields-nothing"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    sample = next(iter(accelerator.prepare(loader(8, 4))))
    accelerator.free_memory()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(6))
    return sample, [train_on(batch, accelerator, model, optimizer) for batch in batches], model
