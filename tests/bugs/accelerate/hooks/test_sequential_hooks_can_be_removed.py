import pytest
import torch
from accelerate import cpu_offload, hooks
from torch import nn

from tests import gpus

pytestmark = pytest.mark.needs("sequential-hooks-can-be-removed")


def test_a_model_with_weights_of_its_own_comes_back_from_cpu_offload():
    layer = nn.Linear(2, 2)
    expected = layer(torch.ones(2))
    hooks.remove_hook_from_module(cpu_offload(layer, "cpu"))
    assert gpus.devices(layer) == ["cpu"] and torch.equal(layer(torch.ones(2)), expected)
