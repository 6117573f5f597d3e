"""clear() makes room for a validation that is due every few batches, so it falls inside an accumulation cycle."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["free-memory-resets-step"]
NEEDS = ["accelerate <0.20.1"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=4), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(24))
    updates, scores = [], []
    for number, batch in enumerate(batches, 1):
        updates.append(train_on(batch, accelerator, model, optimizer))
        if number % 5 == 0:
            accelerator.clear()
            scores += [model(**each)["loss"].item() for each in loader(2)]
    return updates, scores, model
