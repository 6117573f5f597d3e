"""Prepares imitations of an 8-bit model, on two GPUs and on the training device."""

from typing import Any

from accelerate import Accelerator
from torch import nn

from hfpatch.bugs._shared.probing.models import MAIN_GPU, use_main_gpu

EXPECTED = {"prepared": 2}


class _Quantized(nn.Linear):
    is_loaded_in_8bit, base_model_prefix = True, "model"

    def to(self, *args: Any, **kwargs: Any) -> None:
        raise ValueError("`.to` is not supported for `8-bit` models.")


def probe() -> object:
    accelerator = use_main_gpu(Accelerator())
    for device_map in ({"weight": "cpu:1", "bias": "cpu:2"}, {"": MAIN_GPU}):  # to accelerate, "cpu:1" is a GPU
        model = _Quantized(2, 2)
        model.hf_device_map = device_map
        accelerator.prepare(model)
    return {"prepared": len(accelerator._models)}
