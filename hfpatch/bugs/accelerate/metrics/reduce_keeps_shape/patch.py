"""reduce() sums over a tensor's elements, not over the ranks, in one process and on the CPU."""

from __future__ import annotations

from typing import Any

import accelerate.state
import torch
from accelerate.utils import recursively_apply

from hfpatch.patching.handle import Original, Patch

_REDUCE = "accelerate.utils.operations:reduce"
# The release that brought PartialState also mended several ranks: before it, "mean" gave GPUs the sum.
_SEVERAL_RANKS_WORK = hasattr(accelerate.state, "PartialState")
_State = accelerate.state.PartialState if _SEVERAL_RANKS_WORK else accelerate.state.AcceleratorState


def apply(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(original: Original, tensor: Any, reduction: str = "mean") -> Any:
        if not _goes_wrong(tensor, reduction):
            return original(tensor, reduction)
        patch.fired()
        state = _State()

        def across_ranks(one: torch.Tensor) -> torch.Tensor:
            if state.distributed_type == "NO":
                return one.clone()
            if state.distributed_type == "MULTI_CPU":
                total = one.clone()
                torch.distributed.all_reduce(total)
            else:
                total = original(one, "sum")
            return total / state.num_processes if reduction == "mean" else total

        return recursively_apply(across_ranks, tensor, error_on_other_type=True)


def detect(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(original: Original, tensor: Any, reduction: str = "mean") -> Any:
        if _goes_wrong(tensor, reduction):
            patch.met()
        return original(tensor, reduction)


def _goes_wrong(tensors: Any, reduction: str) -> bool:
    kind = _State().distributed_type
    if kind != "NO":
        return not _SEVERAL_RANKS_WORK and (kind == "MULTI_CPU" or reduction == "mean")
    dimensions: list[int] = []
    recursively_apply(lambda one: dimensions.append(one.dim()), tensors)
    return any(dimensions)
