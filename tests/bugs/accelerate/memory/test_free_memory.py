import weakref

import pytest
import torch
from accelerate import Accelerator
from accelerate.utils import find_executable_batch_size
from torch import nn

from hfpatch.bugs.accelerate._probe_updates import updates_in
from tests.stack import here


def test_after_an_out_of_memory_retry_updates_fall_at_the_end_of_each_cycle():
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


def test_between_cycles_nothing_fires():
    accelerator = Accelerator(gradient_accumulation_steps=2)
    for _ in range(4):
        with accelerator.accumulate(nn.Linear(1, 1)):
            pass
    accelerator.free_memory()
    assert here.fired() == set()


@pytest.mark.needs("free-memory-resets-step")
@pytest.mark.parametrize(
    ("prepared_again", "updates"),
    [
        ("nothing", [1, 5]),
        ("a loader", [1, 5]),
        ("the same", [1, 5]),
        ("a new optimizer", [4, 8]),
        ("a new model", [4, 8]),
    ],
)
def test_the_counter_is_reset_only_when_training_starts_over(prepared_again, updates):
    accelerator, model = Accelerator(gradient_accumulation_steps=4), nn.Linear(1, 1)
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.1))

    def updates_in(batches):
        for batch in range(1, batches + 1):
            with accelerator.accumulate(model):
                accelerator.backward(model(torch.ones(1)).sum())
                yield from [batch] if accelerator.sync_gradients else []

    assert list(updates_in(3)) == []
    accelerator.free_memory()
    if prepared_again == "a new model":
        model = accelerator.prepare(nn.Linear(1, 1))
    elif prepared_again != "nothing":
        others = {"a loader": torch.utils.data.DataLoader([0]), "the same": optimizer}
        accelerator.prepare(model, others.get(prepared_again, torch.optim.SGD(model.parameters(), lr=0.1)))
    assert list(updates_in(8)) == updates


@pytest.mark.parametrize("method", ["free_memory", "clear"])
@pytest.mark.parametrize("cycle", [1, 3, 4])
def test_the_counter_reads_0_at_once(cycle, method):
    accelerator = Accelerator(gradient_accumulation_steps=cycle)
    updates_in(accelerator, range(3))
    getattr(accelerator, method)()
    assert (accelerator.step, type(accelerator.step)) == (0, int)


@pytest.mark.needs("free-memory-resets-step")
def test_a_loop_that_only_flushes_keeps_its_updates_and_its_count():
    accelerator = Accelerator(gradient_accumulation_steps=4)
    assert updates_in(accelerator, range(9), after=lambda _: [accelerator.free_memory() for _ in "12"]) == [4, 8]
    assert updates_in(accelerator, range(3)) == [3]
    assert accelerator.step == 12
    accelerator.step = 1
    accelerator.free_memory()
    accelerator.step = 0
    assert updates_in(accelerator, range(4)) == [4]


@pytest.mark.needs("oom-retry-knows-all-backends")
@pytest.mark.parametrize(("message", "tries"), [("HIP out of memory.", 2), ("The database is out of memory.", 1)])
def test_only_a_devices_error_is_retried(message, tries):
    sizes = []

    @find_executable_batch_size(starting_batch_size=64)
    def train(batch_size):
        sizes.append(batch_size)
        raise RuntimeError(message if batch_size == 64 else "another error")

    with pytest.raises(RuntimeError):
        train()
    assert len(sizes) == tries
