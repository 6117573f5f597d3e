"""Gives one module's `re.sub` a pattern that matches the same texts in linear time."""

import sys
from typing import Any, Mapping

from hfpatch.patching.handle import Patch
from hfpatch.patching.module_view import ModuleView


def rewrite_patterns(patch: Patch, module: str, parts: Mapping[str, str]) -> None:
    """`parts` has a pattern's slow beginning, and what takes its place."""
    engine: Any = getattr(sys.modules[module], "re", None)
    patch.only_if(engine is not None, "it matches texts another way")

    def sub(pattern: Any, *args: Any, **kwargs: Any) -> Any:
        text = getattr(pattern, "pattern", pattern)
        for slow, linear in parts.items():
            if text.startswith(slow):
                patch.acted()
                pattern = linear + text[len(slow) :]
        return engine.sub(pattern, *args, **kwargs)

    patch.replace(f"{module}:re", ModuleView(engine, {"sub": sub}))
