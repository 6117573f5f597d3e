import pytest
import torch
from accelerate import dispatch_model

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved
from tests import gpus

pytestmark = pytest.mark.needs("offload-reads-safetensors")


@pytest.mark.parametrize("gpu", [0, "torch.device"])
def test_a_model_on_a_gpu_and_the_disk(gpu):
    gpus.use_two()
    model = Pair()
    expected, file = model(torch.ones(2)), saved(model, "model.safetensors")
    index = {name: {"safetensors_file": file, "weight_name": name} for name in ("second.weight", "second.bias")}
    dispatch_model(model, {"first": gpu and torch.device("cuda:0"), "second": "disk"}, offload_index=index)
    assert torch.allclose(model(torch.ones(2)), expected)
