"""prepare() skips .to() for a whole wrapper that holds a dispatched model, so its own head stays on the CPU."""

from __future__ import annotations

import inspect
from typing import Any

from accelerate import Accelerator
from torch import nn

from hfpatch.bugs.accelerate.prepare._models import places_model
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.placement import dispatched_parts, move_unmapped, unhooked_home


def apply(patch: Patch) -> None:
    parameters = inspect.signature(Accelerator.prepare_model).parameters
    patch.only_if(bool({"device_placement", "kwargs"} & set(parameters)), "prepare_model() no longer places models")

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_model")
    def prepare_model(original: Original, self: Accelerator, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        # Releases with verify_device_map() still move a model whose map has one entry, head and all.
        skips_move = getattr(self, "verify_device_map", dispatched_parts)
        placing = places_model(self, args, kwargs) and skips_move(model)
        if placing and move_unmapped(model, unhooked_home(model) or self.device):
            patch.fired()
        return original(self, model, *args, **kwargs)
