"""A notebook makes new arguments and a new Trainer for each experiment, and resets accelerate's state by hand."""

from accelerate import Accelerator
from accelerate.state import AcceleratorState
from transformers import Trainer

from tests.idioms import toys

REACHES = ["trainer-survives-second-arguments"]
NEEDS = ["trainer", "trainer-survives-second-arguments"]


def run():
    first = Trainer(toys.Net(), toys.arguments(), train_dataset=toys.Rows(8))
    first.train()
    second = Trainer(toys.Net(), toys.arguments(), train_dataset=toys.Rows(8))
    second.train()
    AcceleratorState._reset_state(True)
    was_reset = not hasattr(second.accelerator.state, "distributed_type")
    return first.model, second.model, was_reset, Accelerator(cpu=True, mixed_precision="bf16").mixed_precision
