import pytest
from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers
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
