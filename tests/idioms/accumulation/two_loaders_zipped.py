"""Semi-supervised and GAN loops zip two prepared loaders, so their passes overlap and one never ends."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["accumulation-survives-evaluation", "abandoned-dataloader-is-freed"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    model, optimizer, labelled, unlabelled = accelerator.prepare(net, adamw(net), loader(8), loader(16, 4))
    updates = []
    for _ in range(2):
        for one, other in zip(labelled, unlabelled):
            updates.append(train_on({"x": torch.cat([one["x"], other["x"]])}, accelerator, model, optimizer))
    return updates, model
