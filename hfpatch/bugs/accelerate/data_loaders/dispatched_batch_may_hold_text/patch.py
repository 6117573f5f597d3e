"""The dispatcher joins one batch for each process, and refuses what is no tensor even if there is nothing to join."""

from collections import abc
from typing import Any

import torch
from torch import distributed

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.operations:concatenate")
    def concatenate(call: Call) -> Any:
        data = call.data
        if (
            type(data) not in (list, tuple)
            or len(data) != 1
            or isinstance(data[0], (torch.Tensor, tuple, list, abc.Mapping))
        ):
            return call.proceed()
        if distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1:
            return call.proceed()  # a last batch, which could not be sent to the other ranks
        patch.fired()
        return data[0]
