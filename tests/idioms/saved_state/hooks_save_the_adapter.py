"""diffusers' scripts save and load through hooks, which empty the lists so that accelerate skips the model."""

from pathlib import Path

import torch
from accelerate import Accelerator

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["load-state-accepts-tied-weights", "load-state-restores-step"]
NEEDS = ["accelerate >=0.16.0"]


@counted
def save(models, weights, folder):
    torch.save(models[0].head.state_dict(), Path(folder, "adapter.pt"))
    weights.clear()


@counted
def load(models, folder):
    models.pop().head.load_state_dict(torch.load(Path(folder, "adapter.pt")))


def start():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    accelerator.register_save_state_pre_hook(save)
    accelerator.register_load_state_pre_hook(load)
    return accelerator, *accelerator.prepare(net, adamw(net), loader(4))


def run():
    accelerator, model, optimizer, batches = start()
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
    accelerator.save_state("state")
    accelerator, model, *_ = start()
    accelerator.load_state("state")
    return model
