import weakref

import pytest
from accelerate import Accelerator
from accelerate.utils import find_executable_batch_size
from torch import nn

from tests.stack import here


def test_after_an_out_of_memory_retry_updates_fall_at_the_end_of_each_window():
    accelerator = Accelerator(gradient_accumulation_steps=4)

    @find_executable_batch_size(starting_batch_size=2)
    def train(batch_size):
        accelerator.clear()
        model, updates = accelerator.prepare(nn.Linear(1, 1)), []
        for batch in range(1, 13):
            with accelerator.accumulate(model):
                if batch_size == 2 and batch == 3:
                    raise RuntimeError("CUDA out of memory.")
                updates += [batch] if accelerator.sync_gradients else []
        return updates

    assert train() == [4, 8, 12]


@pytest.mark.parametrize("method", ["free_memory", "clear"])
@pytest.mark.needs("free-memory-takes-objects")
def test_the_objects_are_released(method):
    accelerator = Accelerator()
    model, other = accelerator.prepare(nn.Linear(1, 1)), nn.Linear(1, 1)
    alive = weakref.ref(model)
    model, other = getattr(accelerator, method)(model, other)
    assert (model, other, alive()) == (None, None, None)
    assert getattr(accelerator, method)() is None


def test_between_windows_nothing_fires():
    accelerator = Accelerator(gradient_accumulation_steps=2)
    for _ in range(4):
        with accelerator.accumulate(nn.Linear(1, 1)):
            pass
    accelerator.free_memory()
    assert here.fired() == set()
