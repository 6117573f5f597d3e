"""A schedule-free optimizer has train() and eval(). For a plain one, scripts add two that do nothing."""

import functools

from accelerate import Accelerator

from tests.idioms.harness.calls import count
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["optimizer-modes-are-optional"]
NEEDS = ["accelerate >=0.30.0"]


def run():
    accelerator, net = Accelerator(), Net()
    plain = adamw(net)
    plain.train, plain.eval = functools.partial(count, "train"), functools.partial(count, "eval")
    model, optimizer, batches = accelerator.prepare(net, plain, loader(4))
    for batch in batches:
        optimizer.train()
        train_on(batch, accelerator, model, optimizer)
    optimizer.eval()
    return model
