import copy

import pytest
import torch
from accelerate import Accelerator, cpu_offload
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair

pytestmark = pytest.mark.needs("aligning-skips-offloaded-children")


def test_save_model_writes_the_real_weights():
    model, path = nn.Sequential(Pair()), folder()
    expected = copy.deepcopy(model.state_dict())
    Accelerator().save_model(cpu_offload(model, "cpu"), path, safe_serialization=False)
    found = torch.load(f"{path}/pytorch_model.bin")
    assert all(torch.equal(found[name], expected[name]) for name in expected)
