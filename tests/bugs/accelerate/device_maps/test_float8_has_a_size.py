import pytest
import torch
from accelerate import infer_auto_device_map
from accelerate.utils import modeling
from torch import nn

from tests.stack import here

pytestmark = pytest.mark.needs("float8-has-a-size")


def test_the_other_dtypes_are_as_before():
    dtypes = (torch.bool, torch.uint8, torch.bfloat16, torch.float32, torch.complex128)
    assert [modeling.dtype_byte_size(each) for each in dtypes] == [1 / 8, 1, 2, 4, 16]
    assert "float8-has-a-size" not in here.fired()


def test_a_float8_model_is_planned():
    model = nn.Sequential(*(nn.Linear(10, 10, bias=False) for _ in range(3))).to(torch.float8_e4m3fn)
    assert infer_auto_device_map(model, {0: 200, 1: 200}) == {"0": 0, "1": 1, "2": 1}


@pytest.mark.needs("accelerate >=0.21.0,<0.32.0")
def test_a_checkpoint_keeps_its_shards():
    weights = {name: torch.ones(100).to(torch.float8_e5m2) for name in "abc"}
    assert list(modeling.shard_checkpoint(weights, 150)[0]) == ["pytorch_model.bin"]
