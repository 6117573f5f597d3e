"""Older example scripts count the batches themselves, validate inside the epoch, and never call accumulate()."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader

REACHES = ["accumulation-survives-evaluation", "accumulation-survives-second-epoch", "zero-grad-sets-none"]


def run():
    accelerator, net = Accelerator(), Net()
    model, optimizer, train, test = accelerator.prepare(net, adamw(net), loader(10, shuffle=True), loader(3))
    scores = []
    for _ in range(2):
        for number, batch in enumerate(train, 1):
            accelerator.backward(model(**batch)["loss"] / 2)
            if number % 2 == 0 or number == len(train):
                optimizer.step()
                optimizer.zero_grad()
            if number == 3:
                scores += [accelerator.gather(model(**each)["logits"].detach()) for each in test]
    return scores, model, [each.grad for each in net.parameters()]
