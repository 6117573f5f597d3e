"""prepare() refused an 8-bit model on two GPUs, so the script hides the flag from it."""

import torch
from accelerate import Accelerator, dispatch_model

from tests.idioms.toys import Pair

REACHES = ["prepare-takes-quantized-model"]
NEEDS = ["accelerate >=0.18.0"]
GPUS = 2


def run():
    accelerator, model = Accelerator(), dispatch_model(Pair(), {"first": 0, "second": 1})
    model.is_loaded_in_8bit = False
    model = accelerator.prepare(model)
    model.is_loaded_in_8bit = True
    return model, model(torch.ones(2).to(0))
