"""The one import hook. It uses only what Python has loaded at start-up."""

import _thread
import os
import sys

from hfpatch import _watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    from hfpatch.patching.visitor import Visitor

_import_system: "Any" = sys.modules["_frozen_importlib"]
# The registry adds the submodules that it cares about, once a library has woken it.
watched = set(_watched.WATCHED)
# Those of them that it also wants to hear of before they run.
awaited = set(_watched.AWAITED)
_tell: "Callable[..., None] | None" = None  # takes the name of a method of the registry, and its arguments
# Whether a .pth file or a sitecustomize has imported hfpatch, while Python was starting.
at_startup = getattr(getattr(sys.modules.get("site"), "__spec__", None), "_initializing", False)


def flag(variable: str, default: bool) -> bool:
    value = os.environ.get(variable, "").strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


visitors: "list[Visitor]" = []


def _visitors_of(name: str) -> "list[Visitor]":
    return [each for each in visitors if each.package == name.partition(".")[0]]


class _Loader:
    """Stands in for the real loader, if there is one, until the module runs."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._real: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_real"), name)

    def create_module(self, spec: "ModuleSpec") -> "Any":
        return self._real.create_module(spec) if hasattr(self._real, "create_module") else None

    def load_module(self, name: str) -> "Any":
        """For an import hook of the old kind, such as wrapt's before 1.14."""
        return _import_system._load_unlocked(self._spec)

    def exec_module(self, module: "ModuleType") -> None:
        name, real = self._spec.name, self._real
        self._spec.loader = module.__loader__ = real
        assert _tell is not None
        if name in awaited:
            _tell("before_import")
        for visitor in _visitors_of(name):
            visitor.before(module)
        try:
            if hasattr(real, "exec_module"):
                real.exec_module(module)
            elif real is not None:  # zipimport before Python 3.10, or a hook of the old kind
                real.load_module(name)
        except Exception:
            _tell("before_import")  # an advisory may explain it
            raise
        for visitor in _visitors_of(name):
            visitor.after(module)
        if name in _watched.SILENT and "hfpatch.runtime.registry" not in sys.modules:
            others = (sys.modules.get(each) for each in watched if each != name)
            if any(getattr(getattr(each, "__spec__", None), "_initializing", False) for each in others):
                return  # the library that imports it wakes the registry soon, when that costs far less
        if name in watched:  # not from find_spec: importing there holds the global import lock, and deadlocks threads
            _tell("after_import", name)


class _Finder:
    def __init__(self) -> None:
        self._asking: set[tuple[int, str]] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in watched and not (visitors and _visitors_of(name)):
            return None
        question = (_thread.get_ident(), name)
        if question in self._asking:  # ourselves, or another hook that delegates as we do
            return None
        self._asking.add(question)
        _look_at_exit()
        try:
            for finder in list(sys.meta_path):
                if hasattr(finder, "find_spec"):
                    spec = finder.find_spec(name, path, target)
                else:
                    spec = _import_system._find_spec_legacy(finder, name, path) if sys.version_info < (3, 12) else None
                if spec is not None:
                    if spec.loader is not None:
                        spec.loader = _Loader(spec)  # type: ignore[assignment]
                    return spec
            if not any(each.stands_in_for(name) for each in _visitors_of(name)):
                return None
            spec = _import_system.ModuleSpec(name, None, origin="hfpatch", is_package=True)
            spec.loader = _Loader(spec)  # type: ignore[assignment]
            return spec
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
        assert _tell is not None
        _tell("job_has_died")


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
