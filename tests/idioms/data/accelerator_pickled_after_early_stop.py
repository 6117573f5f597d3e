"""After a loop that stopped at max_steps, datasets.map() hashes a function that holds the accelerator, with dill."""

import itertools

import dill
from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["abandoned-dataloader-is-freed"]
NEEDS = ["accelerate >=0.17.0,<1.4.0"]


def run():
    accelerator = Accelerator()
    batches = accelerator.prepare(loader(8))
    seen = [numbers(batch) for batch in itertools.islice(batches, 2)]
    state = accelerator.gradient_state
    return seen, state.active_dataloader is batches, b"hfpatch" in dill.dumps(accelerator)
