"""The commonest answer to torch 2.6: put a torch.load in place that passes weights_only=False."""

import torch
from accelerate import Accelerator

from tests.idioms.harness.calls import count
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["load-state-restores-random-state", "load-state-restores-step", "load-state-accepts-missing-step"]


def run():
    real = torch.load

    def load(*args, **kwargs):
        count("torch.load")
        return real(*args, **{**kwargs, "weights_only": False})

    torch.load = load
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(4))
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
    accelerator.save_state("state")
    drawn = torch.rand(2)
    accelerator.load_state("state")
    return drawn, torch.rand(2), model
