"""The workaround for a checkpoint without the accumulation counter: register an object that saves accelerator.step."""

from accelerate import Accelerator

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["load-state-restores-step", "load-state-accepts-missing-step"]
NEEDS = ["not load-state-restores-random-state"]


class Progress:
    def __init__(self, accelerator):
        self.accelerator = accelerator

    @counted
    def state_dict(self):
        return {"step": self.accelerator.step}

    @counted
    def load_state_dict(self, state):
        self.accelerator.step = state["step"]


def train(rows, resume):
    accelerator, net = Accelerator(gradient_accumulation_steps=3), Net()
    model, optimizer = accelerator.prepare(net, adamw(net))
    accelerator.register_for_checkpointing(Progress(accelerator))
    if resume:
        accelerator.load_state("state")
    updates = [train_on(batch, accelerator, model, optimizer) for batch in loader(rows)]
    accelerator.save_state("state")
    return updates, model


def run():
    return train(8, resume=False), train(10, resume=True)
