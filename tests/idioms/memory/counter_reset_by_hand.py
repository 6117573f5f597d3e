"""A sweep stops each trial early, and sets accelerator.step to 0 itself, since free_memory() does not."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["free-memory-resets-step", "free-memory-takes-objects"]


def run():
    accelerator, results = Accelerator(gradient_accumulation_steps=2), []
    for width in (2, 3):
        net = Net(width)
        model, optimizer = accelerator.prepare(net, adamw(net))
        results += [[train_on(batch, accelerator, model, optimizer) for batch in loader(10)], model]
        accelerator.free_memory()
        accelerator.step = 0
    return results
