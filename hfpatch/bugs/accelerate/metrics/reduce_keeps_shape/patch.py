"""In one process, reduce() sums over a tensor's elements. A script may rely on getting one number."""

from typing import Any

import accelerate.state
import torch
from accelerate.utils import recursively_apply

from hfpatch.bugs.accelerate.metrics._leaves import leaves
from hfpatch.patching.handle import Call, Patch

_REDUCE = "accelerate.utils.operations:reduce"
_State = getattr(accelerate.state, "PartialState", accelerate.state.AcceleratorState)


def apply(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(call: Call) -> Any:
        if not _collapses(call.tensor):
            return call.proceed()
        patch.fired()
        return recursively_apply(torch.clone, call.tensor, error_on_other_type=True)


def detect(patch: Patch) -> None:
    @patch.wrap(_REDUCE)
    def reduce(call: Call) -> Any:
        if _collapses(call.tensor):
            patch.met()
        return call.proceed()


def _collapses(tensors: Any) -> bool:
    return _State().distributed_type == "NO" and any(torch.is_tensor(each) and each.dim() for each in leaves(tensors))
