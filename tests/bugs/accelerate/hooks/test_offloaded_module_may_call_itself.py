import pytest
import torch
from accelerate import cpu_offload
from torch import nn

from hfpatch.bugs.accelerate.hooks.offloaded_module_may_call_itself.probe import Twice
from tests import gpus

pytestmark = pytest.mark.needs("offloaded-module-may-call-itself")


def test_it_is_offloaded_again_after_each_call():
    model = cpu_offload(nn.Sequential(Twice(2, 2)), "cpu")
    assert torch.equal(model(torch.ones(2)), model(torch.ones(2)))
    assert gpus.devices(model) == ["meta"]
