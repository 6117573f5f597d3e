"""`model, optimizer = accelerator.free_memory(model, optimizer)` raises TypeError."""

from __future__ import annotations

from inspect import Parameter

from accelerate import Accelerator

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    def release(original: Original, self: Accelerator, *objects: object) -> list[None]:
        original(self)
        if objects:
            patch.fired()
        return [None] * len(objects)

    for method in ("free_memory", "clear"):
        target = f"accelerate.accelerator:Accelerator.{method}"
        patch.wrap(target, adds=[Parameter("objects", Parameter.VAR_POSITIONAL)])(release)
