"""Scripts that are short of memory call free_memory() inside the loop, as if it were torch.cuda.empty_cache()."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["free-memory-resets-step", "free-memory-takes-objects"]
NEEDS = ["accelerate <0.20.1"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=3), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(24))
    updates = []
    for number, batch in enumerate(batches, 1):
        updates.append(train_on(batch, accelerator, model, optimizer))
        if number % 2 == 0:
            accelerator.free_memory()
    return updates, model
