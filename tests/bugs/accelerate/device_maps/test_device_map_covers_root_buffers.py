import pytest
import torch
from accelerate import infer_auto_device_map

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

pytestmark = pytest.mark.needs("device-map-covers-root-buffers")


def test_only_saved_buffers_are_added():
    model = three_layers()
    model.register_buffer("scale", torch.ones(1))
    model.register_buffer("cache", torch.ones(1), persistent=False)
    assert infer_auto_device_map(model, {0: 200, 1: 900}) == {"0": 0, "1": 1, "2": 1, "scale": 0}
    assert infer_auto_device_map(model, {0: 900}) == {"": 0}
