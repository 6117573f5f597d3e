"""prepare() calls .to() on a dispatched model: an offloaded one cannot move, and a split one collapses."""

from typing import Any

from hfpatch.bugs._shared.placement import has_hooks, mapped_places, move_unmapped, place_of
from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.bugs.accelerate.prepare._models import places_model, with_settings
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(PREPARE_MODEL, stage=Prepare.PLACEMENT)
    def prepare_model(call: Call) -> Any:
        model, device = call.model, call.self.device
        elsewhere = mapped_places(model, device) - {place_of(device, device)}
        # A model whose hooks were removed can be moved, and only runs if it is.
        if not (elsewhere and has_hooks(model) and places_model(call)):
            return call.proceed()
        patch.fired()
        move_unmapped(model, device)
        if "device_placement" in call:
            return call.proceed(device_placement=False)
        return call.proceed(self=with_settings(call.self, device_placement=False))
