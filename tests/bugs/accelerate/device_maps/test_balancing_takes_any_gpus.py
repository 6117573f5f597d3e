import itertools

import pytest
from accelerate.utils import modeling
from torch import nn

import hfpatch
from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers
from tests.stack import here

pytestmark = pytest.mark.needs("balancing-takes-any-gpus")


def every_budget():
    for sizes in itertools.product((None, 0, 300), repeat=3):
        for low_zero in (False, True):
            yield {**{gpu: size for gpu, size in enumerate(sizes) if size is not None}, "cpu": 999}, low_zero


@pytest.mark.unpatched
@pytest.mark.share("named")
def test_every_choice_of_gpus_works_and_those_that_worked_are_unchanged():
    def shares(budgets, low_zero):
        with as_if_with_gpus():
            return modeling.get_balanced_memory(model, dict(budgets), low_zero=low_zero)

    model, before = three_layers(), []
    for case in every_budget():
        try:
            before.append(shares(*case))
        except (KeyError, ValueError, ZeroDivisionError):
            before.append(None)
    assert None in before
    hfpatch.activate(enable="balancing-takes-any-gpus", disable=("crash", "wrong-result"), strict=True)
    for (budgets, low_zero), unpatched in zip(every_budget(), before):
        found = shares(budgets, low_zero)
        assert unpatched in (None, found)
        assert found.keys() == budgets.keys() and all(found[each] <= budgets[each] for each in budgets)
    assert here.record("balancing-takes-any-gpus").fired == before.count(None)


def test_a_model_without_submodules():
    model = nn.Linear(4, 5)
    with as_if_with_gpus():
        assert modeling.get_balanced_memory(model, {0: 300, 1: 300})[0] >= 50
