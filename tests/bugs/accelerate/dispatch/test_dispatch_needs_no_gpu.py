import pytest
import torch
from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("dispatch-needs-no-gpu")


def test_an_automatic_map_runs_and_trains():
    model = Pair()
    load_checkpoint_and_dispatch(model, saved(model), "auto", {"cpu": 900})
    model(torch.ones(2)).sum().backward()
    assert model.hf_device_map == {"": "cpu"} and model.first.weight.grad is not None
