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

_sorted_in: set[str] = set()
_by_package: dict[str, list[str]] = {}


def rebind(swaps: Sequence[tuple[Any, Any]]) -> None:
    """Give every module global the result of making the (old, new) swaps in turn."""
    final: dict[int, Any] = {}
    for old, new in reversed(swaps):
        final[id(old)] = final.get(id(new), new)
    if not final:
        return
    stale = set(final)
    for name in _may_hold_copies({str(getattr(old, "__module__", "")).partition(".")[0] for old, _ in swaps}):
        module = sys.modules.get(name)
        if issubclass(type(module), ModuleType):
            namespace = _globals_of(module)
            # One call into C, during which no other thread can resize the dict. Few modules get past it.
            if not stale.isdisjoint(map(id, namespace.values())):
                for key, value in namespace.copy().items():
                    if id(value) in final:
                        namespace[key] = final[id(value)]


def _may_hold_copies(sources: set[str]) -> list[str]:
    """Each module's name is sorted in once, since a job has thousands and is patched in several rounds."""
    new = set(sys.modules).difference(_sorted_in)
    for name in new:
        _by_package.setdefault(name.partition(".")[0], []).append(name)
    _sorted_in.update(new)
    packages = set(_by_package) - (_FOUNDATIONS - sources)
    return [name for package in packages if not _is_standard(package) for name in _by_package[package]]


def _is_standard(package: str) -> bool:
    """The name is not enough: a project may call its own package `code`."""
    module = sys.modules.get(package) if package in _STANDARD_NAMES else None
    return type(module) is ModuleType and str(vars(module).get("__file__")).startswith(_STANDARD_FOLDER)
