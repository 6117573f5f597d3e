import pytest
import torch
from accelerate import dispatch_model
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus

pytestmark = pytest.mark.needs("dispatch-places-root-weights")


class Scaled(Pair):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(2))

    def forward(self, x):
        return self.second(self.first(x) * self.scale + x)


def test_it_only_reports_until_it_is_enabled(caplog):
    gpus.use_two()
    device_map = {"scale": 0, "first": 0, "second": 1}
    assert dispatch_model(Scaled(), device_map).scale.device.type == "cpu"
    assert "HFPATCH_ENABLE=dispatch-places-root-weights" in caplog.text
    hfpatch.activate(enable="dispatch-places-root-weights", strict=True)
    model = Scaled()
    expected = model(torch.ones(2))
    assert torch.allclose(dispatch_model(model, device_map)(torch.ones(2)), expected)
