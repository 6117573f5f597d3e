"""Notices that a target module has been imported. Uses only what Python has loaded at start-up."""

import _thread
import os
import sys

from hfpatch.runtime import first_watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The registry adds the submodules that it cares about, once a library has woken it.
watched = set(first_watched.WATCHED)
# Those of them that it also wants to hear of before they run.
awaited = set(first_watched.AWAITED)
_tell: "Callable[..., None] | None" = None  # takes the name of a method of the registry, and its arguments
# Whether a .pth file or a sitecustomize has imported hfpatch, while Python was starting.
at_startup = getattr(getattr(sys.modules.get("site"), "__spec__", None), "_initializing", False)


def flag(variable: str, default: bool) -> bool:
    value = os.environ.get(variable, "").strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


class _Loader:
    """Stands in for the real loader until the module runs."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._real: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_real"), name)

    def create_module(self, spec: "ModuleSpec") -> "Any":
        return self._real.create_module(spec) if hasattr(self._real, "create_module") else None

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._real
        assert _tell is not None
        if self._spec.name in awaited:
            _tell("before_import")
        try:
            if hasattr(self._real, "exec_module"):
                self._real.exec_module(module)
            else:  # zipimport, before Python 3.10
                self._real.load_module(self._spec.name)
        except Exception:
            _tell("before_import")  # an advisory may explain it
            raise
        if self._spec.name in first_watched.SILENT and "hfpatch.runtime.registry" not in sys.modules:
            others = (sys.modules.get(name) for name in watched if name != self._spec.name)
            if any(getattr(getattr(each, "__spec__", None), "_initializing", False) for each in others):
                return  # the library that imports it wakes the registry soon, when that costs far less
        # Not from find_spec: importing there holds the global import lock, and deadlocks other threads.
        _tell("after_import", self._spec.name)


class _Finder:
    def __init__(self) -> None:
        self._asking: set[tuple[int, str]] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in watched:
            return None
        question = (_thread.get_ident(), name)
        if question in self._asking:  # ourselves, or another hook that delegates as we do
            return None
        self._asking.add(question)
        _look_at_exit()
        try:
            for finder in list(sys.meta_path):
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    if spec.loader is not None:
                        spec.loader = _Loader(spec)  # type: ignore[assignment]
                    return spec
            return None
        finally:
            self._asking.discard(question)


_finder = _Finder()


def watch() -> None:
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def stop() -> None:
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)


def _look_at_exit() -> None:
    import atexit  # not before a library is imported: an idle import loads no other module

    atexit.unregister(_at_exit)  # so that it runs once
    atexit.register(_at_exit)


def _at_exit() -> None:
    """Python keeps the exception that ended the job, so sys.excepthook can stay as it is."""
    error = getattr(sys, "last_value", None)
    if error is not None and _finder in sys.meta_path and not hasattr(sys, "ps1") and not flag("HFPATCH_QUIET", False):
        from hfpatch.runtime import last_line

        last_line.explain(error, getattr(sys, "last_traceback", None))


def start_once(tell: "Callable[..., None]") -> None:
    """Once, so that reloading hfpatch does not overrule a `deactivate()`."""
    global _tell
    if _tell is None:
        _tell = tell
        if flag("HFPATCH", True):
            watch()
            if not watched.isdisjoint(sys.modules):
                _look_at_exit()
                tell("catch_up")
