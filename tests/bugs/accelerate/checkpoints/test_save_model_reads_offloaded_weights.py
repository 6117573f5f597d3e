import copy

import pytest
import torch
from accelerate import Accelerator, cpu_offload, disk_offload, load_checkpoint_in_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from tests import gpus

pytestmark = pytest.mark.needs("save-model-reads-offloaded-weights")


@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize("where", ["cpu", "disk"])
def test_the_checkpoint_loads_with_the_models_values(safe, where):
    model, loaded, path = gpus.gpt2().eval(), gpus.gpt2().eval(), folder()
    model.transformer.h[1].mlp.c_fc.weight.data += 1
    model.scale, loaded.scale = nn.Parameter(torch.ones(1)), nn.Parameter(torch.zeros(1))
    expected = copy.deepcopy(model.state_dict())
    cpu_offload(model, "cpu") if where == "cpu" else disk_offload(model, folder(), "cpu")
    Accelerator().save_model(model, path, safe_serialization=safe)
    load_checkpoint_in_model(loaded, path)
    assert all(torch.equal(each, expected[name]) for name, each in loaded.state_dict().items())
