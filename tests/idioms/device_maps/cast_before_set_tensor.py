"""FastChat's way to fill an empty model: cast each tensor by hand, since dtype= may be missing."""

import torch
from accelerate import init_empty_weights
from accelerate.utils import set_module_tensor_to_device

from tests.idioms.toys import Net

REACHES = ["set-tensor-takes-dtype", "keep-checkpoint-dtype", "set-tensor-checks-shape"]


def run():
    saved = Net().state_dict()
    with init_empty_weights():
        model = Net().to(torch.bfloat16)
    for name, value in saved.items():
        set_module_tensor_to_device(model, name, "cpu", value=value.to(torch.bfloat16))
    return model
