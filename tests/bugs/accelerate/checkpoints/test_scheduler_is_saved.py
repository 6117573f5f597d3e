import os

import pytest
import torch
from accelerate import Accelerator

import hfpatch

pytestmark = [pytest.mark.needs("scheduler-unsaved-after-free-memory"), pytest.mark.share("ends")]


def prepared_twice(count=1):
    accelerator, model = Accelerator(), torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    parts = accelerator.prepare(model, optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 1))
    accelerator.free_memory()
    newer = [torch.optim.lr_scheduler.StepLR(optimizer, 1) for _ in range(count - 1)]
    return (accelerator, *accelerator.prepare(*parts, *newer)[1:])


def position(scheduler):
    return scheduler.state_dict()["last_epoch"]


def save_after(folder, *steps):
    accelerator, optimizer, *schedulers = prepared_twice(len(steps))
    optimizer.step()
    for scheduler, count in zip(schedulers, steps):
        for _ in range(count):
            scheduler.step()
    accelerator.save_state(str(folder))


def test_each_schedule_resumes_where_it_was(tmp_path):
    save_after(tmp_path, 5, 3)
    accelerator, optimizer, *schedulers = prepared_twice(2)
    accelerator.load_state(str(tmp_path))
    assert list(map(position, schedulers)) == [5, 3]
    for _ in range(2):
        optimizer.step()
        schedulers[0].step()
    assert position(schedulers[0]) == 7


def test_a_checkpoint_without_the_file_loads_and_says_so(tmp_path, caplog):
    hfpatch.deactivate()
    save_after(tmp_path, 5)
    hfpatch.activate(strict=True)
    accelerator, _, scheduler = prepared_twice()
    accelerator.load_state(str(tmp_path))
    assert position(scheduler) == 0 and "that schedule is not restored" in caplog.text


def test_a_script_that_steps_it_forward_by_hand_ends_in_the_same_place(tmp_path):
    save_after(tmp_path, 5)
    accelerator, _, scheduler = prepared_twice()
    accelerator.load_state(str(tmp_path))
    for _ in range(5):
        scheduler.step()
    assert position(scheduler) == 5


def test_one_that_is_registered_by_hand_is_saved_once(tmp_path):
    accelerator, _, scheduler = prepared_twice()
    accelerator.register_for_checkpointing(scheduler)
    accelerator.save_state(str(tmp_path))
    assert "scheduler.bin" not in os.listdir(tmp_path)
