"""A model with the older form of _set_gradient_checkpointing()."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.old_code._probing import SumConfig, SumModel

EXPECTED = [True, False]


class Older(SumModel):
    def _set_gradient_checkpointing(self, module: Any, value: bool = False) -> None:
        module.is_on = value


def probe() -> list[bool]:
    model = Older(SumConfig())
    model.gradient_checkpointing_enable()
    was_on = model.is_on
    model.gradient_checkpointing_disable()
    return [was_on, model.is_on]
