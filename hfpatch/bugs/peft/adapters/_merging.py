"""The fixes on an adapter's merge. Each kind of adapter, and each release, has those methods in another class."""

from __future__ import annotations

from typing import Any, Iterator

from torch import nn

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Fix


def around_merging(patch: Patch, fix: Fix) -> None:
    """The call's `instance` is the tuner, such as a LoraModel."""
    wrap = patch.wrap_later(fix)

    @patch.wrap("peft.peft_model:PeftModel.__init__")
    def init(call: Call) -> None:
        call.proceed()
        tuner = type(call.self._modules.get("base_model"))
        for name in ("merge_and_unload", "merge_adapter") if tuner.__module__.startswith("peft.") else ():
            wrap.put_on(tuner, name)


def adapted_layers(model: nn.Module) -> Iterator[Any]:
    return (each for each in model.modules() if hasattr(type(each), "merge") and hasattr(type(each), "unmerge"))


def base_of(layer: Any) -> nn.Module:
    """What holds the model's own weight. Until 0.6 that is the adapted layer itself."""
    return layer.get_base_layer() if "base_layer" in layer._modules else layer
