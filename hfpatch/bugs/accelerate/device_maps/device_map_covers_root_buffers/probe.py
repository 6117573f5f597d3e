"""Plans a model with a buffer of its own onto two devices, and has accelerate check the map."""

import torch
from accelerate import infer_auto_device_map
from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

EXPECTED = {"accepted": True}


def probe() -> object:
    model = three_layers()
    model.register_buffer("scale", torch.ones(1))
    modeling.check_device_map(model, infer_auto_device_map(model, {0: 200, 1: 900}))
    return {"accepted": True}
