import pytest
from accelerate import infer_auto_device_map
from torch import nn

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

pytestmark = pytest.mark.needs("no-split-classes-take-a-set")


def plan(budgets, names):
    return dict(infer_auto_device_map(nn.ModuleList([three_layers(), three_layers()]), budgets, names))


@pytest.mark.parametrize("kind", [set, frozenset, lambda names: dict.fromkeys(names).keys()])
def test_a_block_stays_on_one_gpu(kind):
    assert plan({0: 200, 1: 900}, kind(["Sequential"])) == {"": 1}


def test_a_map_that_runs_is_kept():
    budgets = {0: 200, "cpu": 900}
    assert plan(dict(budgets), {"Sequential"}) == plan(dict(budgets), None) != plan(dict(budgets), ["Sequential"])


def test_it_never_brings_in_the_disk(caplog):
    assert set(plan({0: 200, 1: 420}, {"Sequential"}).values()) == {0, 1}
    assert "no room to keep it whole" in caplog.text
