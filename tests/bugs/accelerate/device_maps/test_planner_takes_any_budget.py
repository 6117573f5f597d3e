import pytest
from accelerate import infer_auto_device_map

from hfpatch.bugs.accelerate.device_maps._probing import three_layers
from tests.stack import here

pytestmark = pytest.mark.needs("planner-takes-any-budget")


@pytest.mark.parametrize("budgets", [{"cpu": 200}, {0: 200, "cpu": 180}])
def test_naming_the_disk_changes_nothing_wherever_it_stands(budgets):
    expected = infer_auto_device_map(three_layers(), dict(budgets))
    assert infer_auto_device_map(three_layers(), {**budgets, "disk": "1GB"}) == expected
    if here.has("accelerate <0.22.0"):
        assert infer_auto_device_map(three_layers(), {"disk": "1GB", **budgets}) == expected
