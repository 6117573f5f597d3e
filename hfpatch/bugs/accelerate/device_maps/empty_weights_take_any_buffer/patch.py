"""accelerate's replacement for register_buffer() lacks the last parameter."""

from __future__ import annotations

from typing import Any

from torch import nn

from hfpatch.bugs.accelerate.device_maps._while_empty import on_top_of
from hfpatch.patching.handle import Patch
from hfpatch.patching.sites import Function


def apply(patch: Patch) -> None:
    def extend(register: Function, before: Function) -> Function:
        def register_buffer(module: nn.Module, name: str, buffer: Any, persistent: bool | None = None) -> None:
            register(module, name, buffer)
            if persistent is not None:
                patch.fired()
                if not persistent:
                    module._non_persistent_buffers_set.add(name)

        return register_buffer

    on_top_of(patch, "register_buffer", extend)
