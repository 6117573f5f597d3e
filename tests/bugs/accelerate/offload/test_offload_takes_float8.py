import pytest
import torch
from accelerate.utils import offload

from hfpatch.bugs._shared.probing.folders import folder

pytestmark = pytest.mark.needs("offload-takes-float8")


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_it_comes_back_bit_for_bit(name, shape):
    weight, path = torch.randn(shape).to(getattr(torch, name)), folder()
    index = offload.offload_weight(weight, "weight", path, {})
    assert index == {"weight": {"dtype": name, "shape": list(shape)}}
    found = offload.load_offloaded_weight(f"{path}/weight.dat", index["weight"])
    assert found.dtype == weight.dtype and torch.equal(found.float(), weight.float())
