import pytest
import torch
from accelerate import dispatch_model, infer_auto_device_map

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus
from tests.stack import here

pytestmark = pytest.mark.needs("whole-model-goes-to-disk")


@pytest.mark.parametrize("device_map", [{"": "disk"}, {"first": "disk", "second": "disk"}])
@pytest.mark.parametrize("main_device", [None, 1])
def test_a_model_in_memory_is_written_out_and_runs(device_map, main_device):
    if here.has("accelerate >=1.15.0"):
        pytest.skip("dispatch_model() is fixed")
    gpus.use_two()
    model, x, seen = Pair(), torch.ones(2), []
    expected = model(x)
    dispatch_model(model, device_map, main_device=main_device, offload_dir=folder())
    model.first.register_forward_hook(lambda module, inputs, output: seen.append(str(output.device)))
    assert torch.allclose(model(x).cpu(), expected)
    assert seen == ["cpu" if main_device is None else "cuda:1"]
    assert (gpus.devices(model), model.hf_device_map) == (["meta"], device_map)


def test_it_still_needs_a_folder():
    with pytest.raises(ValueError, match="offload_dir"):
        dispatch_model(Pair(), {"": "disk"})


@pytest.mark.needs("accelerate >=0.21.0,<1.15.0")
def test_a_plan_that_found_no_room_keeps_its_error():
    model = Pair()
    with pytest.raises(ValueError, match="disk"):
        dispatch_model(model, infer_auto_device_map(model, {"cpu": 1}), offload_dir=folder())
