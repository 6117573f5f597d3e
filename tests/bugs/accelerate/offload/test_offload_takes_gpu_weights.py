import pytest
import torch
from accelerate import dispatch_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus

pytestmark = pytest.mark.needs("offload-takes-gpu-weights")


def test_half_of_a_model_on_a_gpu_goes_to_the_disk():
    gpus.use_two()
    model, x = Pair().to(0).bfloat16(), torch.ones(2).to(0).bfloat16()
    expected = model(x)
    assert torch.equal(dispatch_model(model, {"first": 0, "second": "disk"}, offload_dir=folder())(x), expected)
