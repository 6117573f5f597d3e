"""Submodules that the installed version lacks or cannot run, or that the job has not imported yet."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from hfpatch.patching.changes import Change
from hfpatch.patching.handle import Patch


def add_submodule(patch: Patch, name: str, look_up: Callable[[str], Any], public: Sequence[str]) -> None:
    """Also as an attribute of its package, as an import would have made it."""
    patch.add_module(name, {"__getattr__": look_up, "__all__": public})
    package, _, last = name.rpartition(".")
    patch.add(f"{package}:{last}", patch.changes[-1].installed)


def wrap_when_imported(patch: Patch) -> Callable[[str], Callable[[Any], Any]]:
    """In place of `patch.wrap`, for a target that may come later, or never. `apply()` runs again when it has come.

    The row's `module` must be imported before the target's import begins.
    """

    def wrap(target: str) -> Callable[[Any], Any]:
        if Change(target, None).finds_target():
            return patch.wrap(target)
        patch.changes.append(_Awaited(target, None))
        return lambda fix: fix

    return wrap


class _Awaited(Change):
    """The registry watches the module of every change, and takes its import for a reload."""

    @property
    def live(self) -> Any:
        return self.installed

    def install(self) -> None:
        return None

    def remove(self) -> None:
        return None
