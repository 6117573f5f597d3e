import pytest
import torch
from accelerate import dispatch_model
from torch import nn

from tests import gpus

pytestmark = pytest.mark.needs("dispatch-shares-tied-weights")

SIZE = 4 * 64 * 64


class Nested(nn.Linear):
    def __init__(self):
        super().__init__(64, 64, bias=False)
        self.inner = nn.Linear(64, 64, bias=False)
        self.inner.weight = self.weight

    def forward(self, x):
        return super().forward(self.inner(x))


def offloaded():
    gpus.use_two()
    model = nn.Sequential(nn.Linear(64, 64, bias=False), Nested())
    expected = model(torch.ones(64))
    return dispatch_model(model, {"0": 1, "1": "cpu"}, main_device=0), expected


def test_nested_modules_share_a_weight_from_the_cpu():
    model, expected = offloaded()
    with torch.no_grad():
        assert torch.allclose(model(torch.ones(64)), expected)
    assert SIZE <= torch.cuda.max_memory_allocated(0) < 1.5 * SIZE
    assert torch.cuda.memory_allocated(0) == 0


def test_an_edit_of_the_offloaded_weight_counts_while_a_graph_holds_the_old_copy():
    model, _ = offloaded()
    kept = model(torch.ones(64))
    model[1]._hf_hook.weights_map["weight"].data.zero_()
    assert kept.any() and not model(torch.ones(64)).any()
