import pytest
import torch
from accelerate import dispatch_model
from accelerate.utils import offload_state_dict
from torch import nn

from hfpatch.bugs.accelerate.offload.lone_weight_leaves_the_disk.probe import Biased


@pytest.mark.needs("lone-weight-leaves-the-disk")
def test_a_given_state_dict_comes_before_the_folder(tmp_path):
    model, x = Biased(), torch.ones(2)
    offload_state_dict(str(tmp_path), {name: each + 1 for name, each in model.state_dict().items()})
    expected, state = model(x), model.state_dict()
    model.bias = nn.Parameter(model.bias.to("meta"))
    device_map = {"first": "cpu", "last": "disk", "bias": "disk"}
    dispatch_model(model, device_map, main_device="cpu", state_dict=state, offload_dir=str(tmp_path))
    assert torch.equal(model(x), expected)
