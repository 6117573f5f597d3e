"""Asks for the free memory of two imitated GPUs, of which another process has locked the first."""

from __future__ import annotations

from typing import Any
from unittest import mock

import torch
from accelerate.utils import modeling

EXPECTED = {"devices": [1, "cpu"]}


def probe() -> object:
    def tensor(data: Any, device: Any) -> None:
        if device in (0, "cuda:0"):
            raise RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable")

    cuda: dict[str, Any] = {
        "is_available": lambda: True,
        "device_count": lambda: 2,
        "mem_get_info": lambda gpu: (900, 900),
        "get_device_properties": lambda gpu: None,
    }
    with mock.patch.multiple(torch.cuda, **cuda), mock.patch.object(torch, "tensor", tensor):
        if hasattr(modeling, "get_torch_accelerator_backend"):
            with mock.patch.object(modeling, "get_torch_accelerator_backend", lambda: ("cuda", torch.cuda)):
                return {"devices": list(modeling.get_max_memory())}
        return {"devices": list(modeling.get_max_memory())}
