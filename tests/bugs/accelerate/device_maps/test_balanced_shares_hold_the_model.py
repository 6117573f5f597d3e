import pytest
from accelerate import load_checkpoint_and_dispatch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers
from tests import gpus
from tests.stack import here

pytestmark = pytest.mark.needs("balanced-shares-hold-the-model")


def shares(budgets, **options):
    model = three_layers()
    with as_if_with_gpus():
        return modeling.get_balanced_memory(model, budgets, **options)


def test_gpu_0_stays_empty_if_the_cpu_has_room():
    assert shares({0: 200, 1: 200, "cpu": 36}, low_zero=True)[0] == 0
    assert "balanced-shares-hold-the-model" not in here.fired()


def test_gpu_0_keeps_to_its_budget():
    assert shares({0: 20, 2: 200, "cpu": 10}, low_zero=True) == {0: 20, 2: 200, "cpu": 10}


def test_gpus_without_a_budget_take_no_share():
    assert shares({0: 300, **dict.fromkeys(range(1, 8), 0)})[0] == 300


@pytest.mark.needs("accelerate >=0.16.0")
def test_a_load_that_may_use_the_disk_keeps_gpu_0_empty():
    gpus.use_two()
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(12)))
    load_checkpoint_and_dispatch(model, saved(model), "balanced_low_0", {0: 900, 1: 500}, offload_folder=folder())
    assert set(model.hf_device_map.values()) == {1, "disk"}
