"""Diffusion trainers count steps, not epochs, and call next() on a generator that goes round the loader for ever."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["accumulation-survives-evaluation", "empty-dataloader-yields-nothing"]


def for_ever(batches):
    while True:
        yield from batches


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(6, shuffle=True))
    stream = for_ever(batches)
    return [train_on(next(stream), accelerator, model, optimizer) for _ in range(8)], model
