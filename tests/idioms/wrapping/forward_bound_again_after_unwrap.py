"""unwrap_model(keep_fp32_wrapper=False) leaves forward unbound on these releases, so scripts bind it themselves."""

import inspect
from types import MethodType

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net

REACHES = ["unwrap-restores-forward"]
NEEDS = ["accelerate >=0.20.0"]


def run():
    accelerator = Accelerator(mixed_precision="bf16")
    bare = accelerator.unwrap_model(accelerator.prepare(Net().eval()), keep_fp32_wrapper=False)
    if not inspect.ismethod(bare.forward):
        bare.forward = MethodType(bare.forward, bare)
    return bare(torch.ones(2, 1))
