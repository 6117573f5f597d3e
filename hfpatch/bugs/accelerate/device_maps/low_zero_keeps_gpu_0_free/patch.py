"""With low_zero, GPU 0 gets what GPUs 1 to N-1 cannot hold, whichever N GPUs have a budget."""

from __future__ import annotations

from typing import Any

from torch import nn

from hfpatch.bugs.accelerate._planning import BALANCE, PLAN, Balancer, Planner
from hfpatch.bugs.accelerate.device_maps._balancing import sizes_for
from hfpatch.bugs.accelerate.device_maps._budgets import gpus_of
from hfpatch.bugs.accelerate.device_maps._input_hook import keep_input_hook
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    note_changed = keep_input_hook(patch)
    changed: WeakSet[nn.Module] = WeakSet()

    @patch.wrap(BALANCE, stage=Balancer.SHARES)
    def get_balanced_memory(call: Call) -> Any:
        shares = call.proceed()
        if _fills_gpu_0(call, shares):
            shares[0] = 0
            changed.add(call.model)
            patch.fired()
        return shares

    @patch.wrap(PLAN, stage=Planner.MODEL)
    def infer_auto_device_map(call: Call) -> Any:
        plan = call.proceed()
        if call.model in changed:
            changed.remove(call.model)
            note_changed(call.model, plan)
        return plan


def detect(patch: Patch) -> None:
    @patch.wrap(BALANCE, stage=Balancer.SHARES)
    def get_balanced_memory(call: Call) -> Any:
        shares = call.proceed()
        if _fills_gpu_0(call, shares):
            patch.met()
        return shares


def _fills_gpu_0(call: Call, shares: Any) -> bool:
    used = gpus_of(shares) if call.low_zero else []
    has_gap = used and used[0] == 0 and used[-1] >= len(used)
    return bool(has_gap and sizes_for(call)[""] <= shares[used[-1]])
