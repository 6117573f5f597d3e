"""After free_memory() the script registers its scheduler by hand, since prepare() forgets one that is prepared."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["scheduler-unsaved-after-free-memory", "optimizer-refuses-offloaded-weights"]
NEEDS = ["not load-state-restores-random-state"]


def run():
    accelerator, net = Accelerator(), Net()
    optimizer = adamw(net)
    parts = accelerator.prepare(net, optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 1))
    accelerator.free_memory()
    model, optimizer, scheduler = accelerator.prepare(*parts)
    accelerator.register_for_checkpointing(scheduler)
    for batch in loader(4):
        train_on(batch, accelerator, model, optimizer)
        scheduler.step()
    accelerator.save_state("checkpoint")
    accelerator.load_state("checkpoint")
    return model, scheduler.get_last_lr()
