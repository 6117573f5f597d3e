"""Follows a replaced function into the modules that copied it with `from x import y`."""

from __future__ import annotations

import os
import sys
import types
from types import ModuleType
from typing import Any, Sequence

# Reads a module's globals without waking it: lazy modules import on any attribute, __dict__ included.
_globals_of = vars(ModuleType)["__dict__"].__get__
# Most loaded modules belong to these, which copy nothing from the libraries that are built on them.
_FOUNDATIONS = {
    *("torch", "numpy", "sympy", "mpmath", "scipy", "pandas", "networkx", "pyarrow"),
    *("requests", "urllib3", "yaml", "packaging", "setuptools", "pkg_resources", "tqdm", "fsspec"),
}
_STANDARD_NAMES = getattr(sys, "stdlib_module_names", ())  # from Python 3.10
_STANDARD_FOLDER = os.path.dirname(getattr(types, "__file__", None) or os.devnull) + os.sep


def rebind(swaps: Sequence[tuple[Any, Any]]) -> None:
    """Give every module global the result of making the (old, new) swaps in turn."""
    final: dict[int, Any] = {}
    for old, new in reversed(swaps):
        final[id(old)] = final.get(id(new), new)
    if not final:
        return
    stale = set(final)
    skipped = _FOUNDATIONS - {str(getattr(old, "__module__", "")).partition(".")[0] for old, _ in swaps}
    for module_name, module in sys.modules.copy().items():
        package = module_name.partition(".")[0]
        if package not in skipped and issubclass(type(module), ModuleType):
            namespace = _globals_of(module)
            # The name is not enough: a project may call its own package `code`.
            if package in _STANDARD_NAMES and str(namespace.get("__file__")).startswith(_STANDARD_FOLDER):
                continue
            # One call into C, during which no other thread can resize the dict. Few modules get past it.
            if not stale.isdisjoint(map(id, namespace.values())):
                for name, value in namespace.copy().items():
                    if id(value) in final:
                        namespace[name] = final[id(value)]
