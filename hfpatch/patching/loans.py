"""Lends a name to the one library that imports it. No other code can see it.

A module that mentions a lent name starts with an `__import__` of its own.
The module that lacks the name stays as it is.
"""

from __future__ import annotations

import builtins
import re
from types import ModuleType
from typing import Any, Callable, Sequence

from hfpatch import _watcher
from hfpatch.patching.changes import Awaited
from hfpatch.patching.visitor import Visitor


class Loan(Awaited):
    """The borrower gets the value where the module lacks it or is missing altogether, or with `instead` in any case."""

    def __init__(self, target: str, value: Any, borrower: str, instead: bool, fired: Callable[[], None]) -> None:
        super().__init__(target, value)
        self.lender, self.borrower, self.instead, self.fired = self.module, borrower, instead, fired
        self.module, self.target = __name__, f"{target} for {borrower}"  # no import of the lender undoes it

    def install(self) -> None:
        lender = _lenders.setdefault(self.borrower.partition(".")[0], _Lender(self.borrower))
        lender.loans.append(self)
        if lender not in _watcher.visitors:
            _watcher.visitors.append(lender)

    def remove(self) -> None:
        lender = _lenders[self.borrower.partition(".")[0]]
        lender.loans.remove(self)
        if not lender.loans:
            _watcher.visitors.remove(lender)

    def is_missed(self, module: ModuleType) -> bool:
        """Also if the module has the name only from another patch, which may be turned off later."""
        has_ours = getattr(getattr(module, self.name, None), "__wrapped__", None) is self.installed
        return self.instead or not hasattr(module, self.name) or has_ours


class _Lender(Visitor):
    def __init__(self, borrower: str) -> None:
        self.package = borrower.partition(".")[0]
        self.loans: list[Loan] = []

    def before(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        loans = [each for each in self.loans if f"{spec.name}.".startswith(f"{each.borrower}.")]
        if not loans or not str(spec.origin).endswith(".py") or not hasattr(spec.loader, "get_data"):
            return
        source = spec.loader.get_data(spec.origin)
        loans = [each for each in loans if each.name.encode() in source and each.lender.encode() in source]
        if loans:
            stays = any(_is_imported_in_a_function(each, source.decode(errors="replace")) for each in loans)
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": _importer(loans, stays)}


def _is_imported_in_a_function(loan: Loan, source: str) -> bool:
    """Or may be: it is an indented import below the first definition."""
    first, lender = re.search(r"(?m)^[ \t]*(async )?def ", source), re.escape(loan.lender)
    statement = rf"(?m)^[ \t]+(import {lender}\b|from {lender} import (\([^)]*|.*)\b{loan.name}\b)"
    return bool(first and re.search(statement, source[first.start() :]))


_lenders: dict[str, _Lender] = {}


def _importer(loans: Sequence[Loan], stays: bool) -> Callable[..., ModuleType]:
    def import_with_loans(
        name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        if not stays:  # the module's top level keeps this function, and its functions get the real builtins
            globals["__builtins__"] = vars(builtins)
        offered = [each for each in loans if each.lender == name and not level and (fromlist or "." not in name)]
        try:
            module = builtins.__import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if not offered or not f"{name}.".startswith(f"{error.name}."):
                raise
            module = ModuleType(name)
        lent = {
            each.name: each for each in offered if (not fromlist or each.name in fromlist) and each.is_missed(module)
        }
        if not lent:
            return module
        from hfpatch.patching.module_view import ModuleView

        for fired in {each.fired for each in lent.values() if not each.instead}:
            fired()
        return ModuleView(module, {name: each.installed for name, each in lent.items()})

    return import_with_loans
