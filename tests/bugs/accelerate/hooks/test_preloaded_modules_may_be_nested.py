import pytest
import torch
from accelerate import dispatch_model
from torch import nn

from hfpatch.bugs.accelerate.hooks.preloaded_modules_may_be_nested.probe import Lookup
from tests import gpus

pytestmark = pytest.mark.needs("preloaded-modules-may-be-nested")


def test_two_levels_below_a_block_on_the_cpu():
    gpus.use_two()
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(nn.Sequential(Lookup()), nn.Linear(2, 2)))
    expected = model(torch.ones(2))
    dispatch_model(model, {"0": 0, "1": "cpu"}, preload_module_classes=["Lookup"])
    assert torch.allclose(model(torch.ones(2)), expected)
    assert model[1][0][0].table.weight.is_meta
