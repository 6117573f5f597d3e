"""Lends removed names to the one library that still imports them. No other code can see them.

A module that mentions a lent name starts with an `__import__` of its own.
The module that lacks the name stays as it is.
"""

from __future__ import annotations

import builtins
import importlib
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from hfpatch.patching.changes import Change
from hfpatch.patching.handle import Patch


class Loan(NamedTuple):
    borrower: str  # a package or a module
    module: str
    names: Mapping[str, Any]
    instead: bool
    fired: Callable[[], None]


class Loans:
    """Its attributes are the loans that are in force."""


def lend(
    patch: Patch, borrower: str, module: str, names: Mapping[str, Any], instead: bool = False, tag: str = ""
) -> None:
    """When `borrower` imports `module`, it gets these names where the module lacks them, or is missing altogether.

    With `instead` it gets them in place of the real ones. The row's `consumer` must be its `module`.
    Two patches that make the same loan give it different tags.
    """
    key = re.sub(r"\W", "_", f"{borrower} {module} {tag}")
    patch.changes.append(_Lending(f"{__name__}:Loans.{key}", Loan(borrower, module, names, instead, patch.fired)))


def extended(module: ModuleType, names: Mapping[str, Any]) -> ModuleType:
    """The module as one of its users is to see it."""

    class View(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            if name == "__reduce_ex__":
                return super().__getattribute__(name)
            return names[name] if name in names else getattr(module, name)

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(module, name, value)

        def __reduce_ex__(self, protocol: Any) -> Any:
            return importlib.import_module, (module.__name__,)

    return View(module.__name__)


class _Lending(Change):
    def install(self) -> None:
        super().install()
        if _Finder not in sys.meta_path:  # behind other hooks, which go on working as they did
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)

    def remove(self) -> None:
        super().remove()
        if not _in_force() and _Finder in sys.meta_path:
            sys.meta_path.remove(_Finder)


def _in_force() -> list[Loan]:
    return [each for each in vars(Loans).copy().values() if isinstance(each, Loan)]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        loans = [each for each in _in_force() if f"{name}.".startswith(f"{each.borrower}.")]
        spec = PathFinder.find_spec(name, path, target) if loans else None
        if spec is None or spec.origin is None or type(spec.loader) is not SourceFileLoader:
            return None
        source = spec.loader.get_data(spec.origin).decode(errors="replace")
        loans = [each for each in loans if each.module in source and any(word in source for word in each.names)]
        if loans:
            modules = "|".join(re.escape(each.module) for each in loans)
            may_import_later = re.search(rf"^[ \t]+(import|from) ({modules})\b", source, re.MULTILINE)
            spec.loader = _Loader(spec.loader, _importer(loans, stays=bool(may_import_later)))
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, real: SourceFileLoader, importer: Callable[..., ModuleType]) -> None:
        super().__init__(real.name, real.path)
        self._real, self._importer = real, importer

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if spec.loader is self:
            spec.loader = self._real
        module = ModuleType(spec.name)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._importer}
        return module


def _lacks(module: ModuleType, name: str, lent: Any) -> bool:
    """Also if it has the name only from another patch, which may be turned off later."""
    return not hasattr(module, name) or getattr(getattr(module, name), "__wrapped__", None) is lent


def _importer(loans: Sequence[Loan], stays: bool) -> Callable[..., ModuleType]:
    def import_with_loans(
        name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        if not stays:  # the module's top level keeps this function, and its functions get the real builtins
            globals["__builtins__"] = vars(builtins)
        offered = [each for each in loans if each.module == name and not level and (fromlist or "." not in name)]
        try:
            module = builtins.__import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if not offered or not f"{name}.".startswith(f"{error.name}."):
                raise
            module = ModuleType(name)
        lent: dict[str, Any] = {}
        for loan in offered:
            asked = [each for each in loan.names if not fromlist or each in fromlist]
            lacking = [each for each in asked if loan.instead or _lacks(module, each, loan.names[each])]
            lent.update((each, loan.names[each]) for each in lacking)
            if lacking and not loan.instead:
                loan.fired()
        return extended(module, lent) if lent else module

    return import_with_loans
