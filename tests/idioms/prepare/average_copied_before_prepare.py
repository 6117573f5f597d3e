"""A prepared model could not be copied, so the moving average is made before, and saved after unwrapping."""

import copy

import torch
from accelerate import Accelerator

from tests.idioms.toys import Pair

REACHES = ["prepared-model-can-be-copied"]
NEEDS = ["accelerate >=0.15.0,<0.20.0"]


def run():
    accelerator, model = Accelerator(mixed_precision="bf16", cpu=True), Pair()
    average, model = copy.deepcopy(model), accelerator.prepare(model)
    mixed = model(torch.ones(2))
    final = copy.deepcopy(accelerator.unwrap_model(model, keep_fp32_wrapper=False))
    return mixed, average(torch.ones(2)), final(torch.ones(2))
