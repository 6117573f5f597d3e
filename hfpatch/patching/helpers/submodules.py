"""A submodule that the installed version lacks, or cannot run."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from hfpatch.patching.handle import Patch


def add_submodule(patch: Patch, name: str, look_up: Callable[[str], Any], public: Sequence[str]) -> None:
    """Also as an attribute of its package, as an import would have made it."""
    patch.add_module(name, {"__getattr__": look_up, "__all__": public})
    package, _, last = name.rpartition(".")
    patch.add(f"{package}:{last}", patch.changes[-1].installed)
