"""Keeps torch.compile from tracing a walk over a model, on which its early releases crash."""

from __future__ import annotations

from typing import Any

from hfpatch.patching import sites
from hfpatch.patching.call import Call


def untraced(fix: sites.Fix) -> sites.Fix:
    def outside_the_compiler(call: Call) -> Any:
        return sites.untraced(fix)(call)

    return outside_the_compiler
