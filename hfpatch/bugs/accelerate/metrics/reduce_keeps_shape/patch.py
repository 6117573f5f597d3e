"""reduce() sums over a tensor's elements, not over the ranks, in one process and on the CPU."""

from __future__ import annotations

from typing import Any

import accelerate.state
import torch
from accelerate.utils import recursively_apply

from hfpatch.bugs.accelerate.metrics._leaves import leaves
from hfpatch.patching.handle import Call, Patch

_REDUCE = "accelerate.utils.operations:reduce"
# The version that brought PartialState also fixed several ranks: before it, "mean" gave GPUs the sum.
_SEVERAL_RANKS_WORK = hasattr(accelerate.state, "PartialState")
_State = accelerate.state.PartialState if _SEVERAL_RANKS_WORK else accelerate.state.AcceleratorState


def apply(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(call: Call) -> Any:
        tensor, reduction = call.tensor, call.reduction
        if not _goes_wrong(tensor, reduction):
            return call.proceed()
        patch.fired()
        state = _State()

        def across_ranks(one: torch.Tensor) -> torch.Tensor:
            if state.distributed_type == "NO":
                return one.clone()
            if state.distributed_type == "MULTI_CPU":
                total = one.clone()
                torch.distributed.all_reduce(total)
            else:
                total = call.proceed(tensor=one, reduction="sum")
            return total / state.num_processes if reduction == "mean" else total

        return recursively_apply(across_ranks, tensor, error_on_other_type=True)


def detect(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(call: Call) -> Any:
        tensor, reduction = call.tensor, call.reduction
        if _goes_wrong(tensor, reduction):
            patch.met()
        return call.proceed()


def _goes_wrong(tensors: Any, reduction: str) -> bool:
    kind = _State().distributed_type
    if kind != "NO":
        return not _SEVERAL_RANKS_WORK and (kind == "MULTI_CPU" or reduction == "mean")
    return any(torch.is_tensor(each) and each.dim() for each in leaves(tensors))
