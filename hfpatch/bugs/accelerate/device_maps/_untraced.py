"""Keeps torch.compile from tracing a walk over a model, on which its early releases crash."""

from __future__ import annotations

from typing import Any

from hfpatch.patching import sites
from hfpatch.patching.call import Call


def untraced(fix: sites.Fix) -> sites.Fix:
    hidden = fix

    def outside_the_compiler(call: Call) -> Any:
        nonlocal hidden
        if hidden is fix:  # until the compiler is imported. Hiding costs more than measuring a small module
            hidden = sites.untraced(fix)
        return hidden(call)

    return outside_the_compiler
