"""Loads bfloat16 weights into an empty float32 block, and measures it against them."""

import os

import torch
from accelerate import init_empty_weights, load_checkpoint_in_model
from accelerate.utils import set_module_tensor_to_device

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate.device_maps._probing import bytes_of

EXPECTED = {"set_directly": 1, "from_checkpoint": 1}


def probe() -> object:
    saved, checkpoint = Pair().to(torch.bfloat16), os.path.join(folder(), "block.bin")
    torch.save(saved.state_dict(), checkpoint)
    with init_empty_weights():
        direct, loaded = Pair(), Pair()
    for name, value in saved.state_dict().items():
        set_module_tensor_to_device(direct, name, "cpu", value=value)
    load_checkpoint_in_model(loaded, checkpoint, device_map={"": "cpu"})
    return {"set_directly": bytes_of(direct) / bytes_of(saved), "from_checkpoint": bytes_of(loaded) / bytes_of(saved)}
