"""The error for a map that needs the disk and has no folder says nothing about the budget behind it."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.bugs.accelerate._planning import PLAN, Planner
from hfpatch.bugs.accelerate.device_maps._shortfall import Shortfall
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_planned: ContextVar[list[tuple[nn.Module, Shortfall]] | None] = ContextVar("planned", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling, "get_max_layer_size"), "accelerate's planner has been rewritten")

    def infer_auto_device_map(call: Call) -> Any:
        plan, planned = call.proceed(), _planned.get()
        is_quantized = call.get("hf_quantizer") or not getattr(
            call.get("dtype") or torch.float, "is_floating_point", False
        )
        if planned is not None and "disk" in plan.values() and not is_quantized:
            planned.append((call.model, Shortfall(call, plan)))
        return plan

    own_planner = getattr(sys.modules.get("transformers.integrations.accelerate"), "infer_auto_device_map", None)
    if getattr(own_planner, "__module__", None) == "transformers.integrations.accelerate":
        patch.wrap("transformers.integrations.accelerate:infer_auto_device_map", stage=Nesting.OUTERMOST)(
            infer_auto_device_map
        )
    else:
        patch.wrap(PLAN, stage=Planner.OBSERVER)(infer_auto_device_map)

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OBSERVER)
    def from_pretrained(call: Call) -> Any:
        if not isinstance(call.get("device_map"), str) or call.get("offload_folder") is not None:
            return call.proceed()
        planned: list[tuple[nn.Module, Shortfall]] = []
        try:
            with holding(_planned, planned):
                return call.proceed()
        except ValueError as error:
            for model, shortfall in planned[-1:]:
                if "[hfpatch: " not in str(error):  # as it is when accelerate has raised it
                    shortfall.add_to(error, model)
                patch.fired()
            raise
