"""from_pretrained() refuses an automatic device map for a model that does not name its blocks.

They are read from the model's structure instead, once it is built. Its class is not changed: FSDP reads the same list.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from torch import nn
from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, LOAD_WEIGHTS, FromPretrained, Weights
from hfpatch.bugs.transformers.device_maps._blocks import blocks_of, models_in
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_AUTOMATIC = ("auto", "balanced", "balanced_low_0", "sequential")

# The model that is being built, once it has begun. None outside a load that will plan.
_building: ContextVar[list[PreTrainedModel] | None] = ContextVar("building", default=None)


def apply(patch: Patch) -> None:
    named_here: WeakSet[PreTrainedModel] = WeakSet()

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OBSERVER)
    def from_pretrained(call: Call) -> Any:
        device_map = call.get("device_map")
        with holding(_building, [] if isinstance(device_map, str) and device_map in _AUTOMATIC else None):
            return call.proceed()

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.__init__")
    def __init__(call: Call) -> None:
        call.proceed()
        building = _building.get()
        if building is not None and not building:
            building.append(call.self)

    @patch.wrap("transformers.utils.generic:ContextManagers.__exit__")
    def after_building(call: Call) -> Any:
        for model in _building.get() or ():
            if _would_be_refused(model):
                patch.fired()
                _name_the_blocks(model)
                named_here.add(model)
        return call.proceed()

    @patch.wrap(LOAD_WEIGHTS, stage=Weights.REFUSAL)
    def load_pretrained_model(call: Call) -> Any:
        """Such a model may read a weight without calling its layer, and would find an offloaded one empty."""
        places = set((call.get("device_map") or {}).values()) if call.model in named_here else set()
        if places - {"cpu"} and places & {"cpu", "disk"} and not patch.opted_in:
            raise ValueError(
                f"{type(call.model).__name__} does not support `device_map='auto'` with layers on the CPU or the disk."
                " To try it all the same, set HFPATCH_ENABLE=device-map-auto-takes-any-model"
            )
        return call.proceed()


def _would_be_refused(model: PreTrainedModel) -> bool:
    if not hasattr(model, "_get_no_split_modules"):  # early versions ask only the outermost model
        return model._no_split_modules is None

    def lacks_names(module: nn.Module, whole: set[str]) -> bool:
        if type(module).__name__ in whole:
            return False
        names = module._no_split_modules if isinstance(module, PreTrainedModel) else ()
        return names is None or any(lacks_names(child, whole.union(names)) for child in module.children())

    return lacks_names(model, set())


def _name_the_blocks(model: PreTrainedModel) -> None:
    for each in reversed(models_in(model)):  # the inner ones first
        if each._no_split_modules is None:
            declared = (name for inner in models_in(each) for name in inner._no_split_modules or ())
            each._no_split_modules = sorted({*declared, *(type(block).__name__ for block in blocks_of(each))})
