import copy
import gc
import os
import tempfile
import weakref

import pytest
import torch
from accelerate import Accelerator
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.models import split_over_two_gpus
from tests import gpus
from tests.stack import here
from tests.stack.forks import on_two_ranks


def things():
    torch.manual_seed(0)
    model = nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / 64)
    return model, optimizer, torch.utils.data.DataLoader(range(32), batch_size=2), scheduler


def saved_files(accelerator):
    folder = tempfile.mkdtemp()
    accelerator.save_state(folder)
    return sorted(name.split(".")[0].replace("pytorch_", "") for name in os.listdir(folder))


def test_the_same_objects_come_back_and_are_saved_once():
    accelerator = Accelerator()
    once = accelerator.prepare(*things())
    files = saved_files(accelerator)
    assert [a is b for a, b in zip(once, accelerator.prepare(*once))] == [True] * 4
    assert saved_files(accelerator) == files


def test_a_model_and_an_optimizer_are_saved_once_after_free_memory():
    accelerator = Accelerator()
    prepared = accelerator.prepare(*things()[:2])
    accelerator.free_memory()
    accelerator.prepare(*accelerator.prepare(*prepared))
    assert saved_files(accelerator) == ["model", "optimizer", "random_states_0"]


def test_a_copy_is_another_model():
    accelerator = Accelerator()
    model = nn.Linear(1, 1)
    accelerator.prepare(model, copy.deepcopy(model))
    assert saved_files(accelerator)[:2] == ["model", "model_1"]
    assert here.fired() == set()


def test_other_objects_pass_through_untouched():
    class Settings:
        pass

    others = [None, 3, "text", [1], {"a": 1}, (2,), Settings()]
    assert all(a is b for a, b in zip(others, Accelerator().prepare(nn.Linear(1, 1), *others)[1:]))
    assert vars(others[-1]) == {}
    assert Accelerator().prepare(others[3]) is others[3]


@pytest.mark.needs("prepare-registers-model-once")
def test_autocast_is_put_on_once():
    accelerator = Accelerator(mixed_precision="bf16", cpu=True)
    accelerator.native_amp = True  # the oldest releases autocast only on a GPU
    model = accelerator.prepare(nn.Linear(1, 1))
    forward = model.forward
    assert "forward" in vars(model)
    assert accelerator.prepare(model).forward is forward
    assert accelerator.native_amp is True


@pytest.mark.needs("prepare-registers-model-once")
def test_a_model_parked_on_the_cpu_is_moved_again():
    gpus.use_two()
    accelerator = Accelerator()
    model = accelerator.prepare(nn.Linear(1, 1)).cpu()
    assert gpus.devices(accelerator.prepare(model)) == ["cuda:0"]


@pytest.mark.needs("prepare-wraps-once")
def test_a_loader_can_still_be_prepared_again_for_another_placement():
    gpus.use_two()
    loader = Accelerator(device_placement=False).prepare(things()[2])
    assert next(iter(Accelerator().prepare(loader))).is_cuda


def epoch(accelerator, twice):
    prepared = accelerator.prepare(*things())
    model, optimizer, loader, scheduler = accelerator.prepare(*prepared) if twice else prepared
    seen = []
    for batch in loader:
        x = batch.float()[:, None] / 32
        accelerator.backward((model(x) - 2 * x).pow(2).mean())
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        seen += batch.tolist()
    weights = {name: value.item() for name, value in model.state_dict().items()}
    registered = len(accelerator._optimizers), len(accelerator._schedulers)
    return {"seen": seen, "weights": weights, "registered": registered, "lr": scheduler.get_last_lr()}


def test_on_two_ranks_preparing_twice_equals_preparing_once():
    def rank():
        accelerator = Accelerator(cpu=True)
        assert accelerator.num_processes == 2
        once = epoch(accelerator, twice=False)
        accelerator.free_memory()
        assert epoch(accelerator, twice=True) == once
        return once

    first, second = on_two_ranks(rank)
    assert sorted(first["seen"] + second["seen"]) == list(range(32))
    assert first["weights"] == second["weights"]
    assert list(first["weights"]) == ["module.weight", "module.bias"]


@pytest.mark.needs("prepare-registers-model-once")
def test_on_two_ranks_the_plain_model_is_registered_once_and_nothing_is_kept_alive():
    def rank():
        accelerator = Accelerator(cpu=True)
        model = accelerator.prepare(accelerator.prepare(nn.Linear(1, 1)))
        assert accelerator._models == [model.module]
        accelerator.free_memory()
        assert accelerator.prepare(model) is model
        assert accelerator._models == [model.module]
        alive = weakref.ref(model.module)
        del model
        accelerator.free_memory()
        gc.collect()
        return alive() is not None

    assert on_two_ranks(rank) == [False, False]


@pytest.mark.needs("prepare-registers-model-once", "accelerate >=0.20.0")
def test_on_two_ranks_a_model_that_was_evaluated_first_still_gets_ddp():
    def rank():
        accelerator, model = Accelerator(cpu=True), nn.Linear(1, 1)
        assert accelerator.prepare_model(model, evaluation_mode=True) is model
        return type(accelerator.prepare(model)).__name__

    assert on_two_ranks(rank) == ["DistributedDataParallel"] * 2


@pytest.mark.needs("accelerate >=0.22.0")
def test_a_split_model_is_still_refused_in_distributed_training():
    def rank():
        with pytest.raises(ValueError, match="any distributed mode"):
            Accelerator(cpu=True).prepare(nn.Sequential(split_over_two_gpus()))

    on_two_ranks(rank)


@pytest.mark.needs("prepare-registers-model-once")
def test_a_checkpoint_that_holds_a_model_twice_still_loads(tmp_path):
    def prepared(seed):
        torch.manual_seed(seed)
        accelerator, models = Accelerator(), [nn.Linear(1, 1), nn.Linear(1, 2)]
        optimizers = [torch.optim.SGD(each.parameters(), lr=seed + size) for size, each in enumerate(models)]
        accelerator.prepare(*accelerator.prepare(models[0], optimizers[0]))
        accelerator.prepare(models[1], optimizers[1])
        return accelerator, lambda: (
            [each.weight.tolist() for each in models],
            [each.param_groups[0]["lr"] for each in optimizers],
        )

    hfpatch.deactivate()
    accelerator, state = prepared(1)
    accelerator.save_state(str(tmp_path))
    saved = state()
    hfpatch.activate(strict=True)
    accelerator, state = prepared(5)
    accelerator.load_state(str(tmp_path))
    assert state() == saved
