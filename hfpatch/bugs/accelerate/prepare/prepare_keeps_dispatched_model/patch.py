"""prepare() calls .to() on a dispatched model: an offloaded one cannot move, and a split one collapses."""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator
from torch import nn

from hfpatch.bugs.accelerate.prepare._models import places_model
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.placement import mapped_places, move_unmapped, place_of
from hfpatch.patching.legacy import argument, swapped, with_argument


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.prepare_model")
    def prepare_model(original: Original, self: Accelerator, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        elsewhere = mapped_places(model, self.device) - {place_of(self.device, self.device)}
        if not elsewhere or not places_model(self, args, kwargs):
            return original(self, model, *args, **kwargs)
        patch.fired()
        move_unmapped(model, self.device)
        if argument(args, kwargs, 0, "device_placement"):
            args, kwargs = with_argument(args, kwargs, 0, "device_placement", False)
        with swapped(self, "device_placement", False):  # the oldest release has no argument for it
            return original(self, model, *args, **kwargs)
