"""Follows a replaced function into the modules that copied it with `from x import y`."""

from __future__ import annotations

import os
import sys
import types
from types import ModuleType
from typing import Any, Iterator, Sequence

# Reads a module's globals without waking it: lazy modules import on any attribute, __dict__ included.
_globals_of = vars(ModuleType)["__dict__"].__get__
# Most loaded modules belong to these, which copy nothing from the libraries that are built on them.
_FOUNDATIONS = {
    *("torch", "numpy", "sympy", "mpmath", "scipy", "pandas", "networkx", "pyarrow"),
    *("requests", "urllib3", "yaml", "packaging", "setuptools", "pkg_resources", "tqdm", "fsspec"),
}
_STANDARD_NAMES = getattr(sys, "stdlib_module_names", ())  # from Python 3.10
_STANDARD_FOLDER = os.path.dirname(getattr(types, "__file__", None) or os.devnull) + os.sep


def rebind(swaps: Sequence[tuple[Any, Any, float]]) -> None:
    """Give every module global the result of making the swaps in turn: (old, new, how many copies at most)."""
    final: dict[int, Any] = {}
    for old, new, _ in reversed(swaps):
        final[id(old)] = final.get(id(new), new)
    stale, copies = set(final), sum(count for _, _, count in swaps)
    sources = {str(getattr(old, "__module__", "")).partition(".")[0] for old, _, count in swaps if count}
    for name in _may_hold_copies(sources) if copies else ():
        module = sys.modules.get(name)
        if issubclass(type(module), ModuleType):
            namespace = _globals_of(module)
            # One call into C, during which no other thread can resize the dict. Few modules get past it.
            if not stale.isdisjoint(map(id, namespace.values())):
                for key, value in namespace.copy().items():
                    if id(value) in final:
                        namespace[key] = final[id(value)]
                        copies -= 1
                if not copies:
                    return


def _may_hold_copies(sources: set[str]) -> Iterator[str]:
    """The likeliest first, since a job has thousands: the functions' own packages from the top, then the newest."""
    names, prefixes = list(sys.modules)[::-1], tuple(sources)
    yield from sorted([name for name in names if name.startswith(prefixes)], key=lambda name: name.count("."))
    for name in names:
        package = name.partition(".")[0]
        if package not in _FOUNDATIONS and not name.startswith(prefixes) and not _is_standard(package):
            yield name


def _is_standard(package: str) -> bool:
    """The name is not enough: a project may call its own package `code`."""
    module = sys.modules.get(package) if package in _STANDARD_NAMES else None
    return type(module) is ModuleType and str(vars(module).get("__file__")).startswith(_STANDARD_FOLDER)
