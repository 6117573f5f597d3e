"""Offloads an imitation of a tensor on a GPU."""

import torch
from accelerate.utils import offload

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"shape": [2]}


class _OnGpu:
    dtype, device = torch.float32, torch.device("cuda", 0)

    def cpu(self) -> torch.Tensor:
        return torch.ones(2)

    def numpy(self) -> None:
        raise TypeError("can't convert cuda:0 device type tensor to numpy.")


def probe() -> object:
    return {"shape": offload.offload_weight(_OnGpu(), "weight", folder(), {})["weight"]["shape"]}
