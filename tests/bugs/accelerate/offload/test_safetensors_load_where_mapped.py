import pytest
import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from tests import gpus

pytestmark = pytest.mark.needs("safetensors-load-where-mapped")


@pytest.mark.parametrize("rest", ["disk", "cpu", 1])
def test_each_tensor_is_on_its_own_device(rest):
    gpus.use_two()
    model = nn.Sequential(*(nn.Linear(8, 8, bias=False) for _ in range(11)))
    device_map = {**dict.fromkeys(map(str, range(11)), rest), "1": 0}
    tensors = modeling.load_state_dict(saved(model, "model.safetensors"), device_map)
    assert [name for name, each in tensors.items() if str(each.device) == "cuda:0"] == ["1.weight"]
    assert torch.cuda.max_memory_allocated(0) == 4 * 64
    assert all(torch.equal(tensors[name].cpu(), each) for name, each in model.state_dict().items())
