"""One patch, or its detector, in this process: from its placeholders to its changes, and off again."""

from __future__ import annotations

import importlib
from typing import Any, Callable, Sequence

from hfpatch.catalog.compiled import Row
from hfpatch.catalog.gate import Decision
from hfpatch.patching.changes import Awaited, Batch, Change, Wrap
from hfpatch.patching.sites import Placeholder
from hfpatch.runtime.notices import Reporter


class Plan:
    def __init__(
        self,
        changes: Sequence[Change] = (),
        overrides: Sequence[Any] = (),
        refusal: Decision | None = None,
        is_deferred: bool = False,
    ) -> None:
        self.changes, self.overrides, self.refusal, self.is_deferred = changes, overrides, refusal, is_deferred


class Installation:
    """Plans are made outside the registry's lock, since they import. They are carried out under it."""

    def __init__(self, row: Row, part: str, reporter: Reporter) -> None:
        self.row, self.entry, self.part, self._reporter = row, row.entry, part, reporter
        self.changes: list[Change] = []
        self.is_deferred = False
        self.refusal: Decision | None = None  # why it is not in place, though the gate let it through
        self.lacks_changes = True  # kept up to date, since every import of a watched module asks every patch
        self._overrides: list[Sequence[Any]] = []  # each plan's own list, which its patch may add to later

    def supersede(self, module: str) -> None:
        """The module has run again. The changes stay: other modules still hold the objects from before."""
        for change in self.changes:
            change.superseded |= change.module == module
        self._take_stock()

    def _take_stock(self) -> None:
        lost = {change.target for change in self.changes if change.superseded}
        if lost:
            lost -= {change.target for change in self.changes if not change.superseded}
        self.lacks_changes = self.refusal is None and bool(lost or not self.changes)

    @property
    def was_reloaded(self) -> bool:
        return any(change.superseded and not isinstance(change, Awaited) for change in self.changes)

    def plan_placeholders(self, load: Callable[[], None]) -> Plan | None:
        """None if the patch cannot wait. One that has no target here is loaded, and then says what that means."""
        targets = self.row.parts[self.part]
        if targets is None or (self.changes and not self.is_deferred):
            return None
        found: list[Change] = []
        absent: list[Change] = []
        placeholder = Placeholder(load)
        for target in targets:
            wrap = Wrap(target, placeholder)
            (found if wrap.finds_target() else absent).append(wrap)
        if self.row.awaits:
            return Plan([*found, *(Awaited(wrap.target, None) for wrap in absent)], is_deferred=True)
        return Plan(found, is_deferred=True) if found and all(wrap.is_of_another_version() for wrap in absent) else None

    def plan(self) -> Plan:
        from hfpatch.patching.handle import NotNeeded, Patch, is_planning

        patch = Patch(self._reporter, self.changes if self.is_deferred else ())
        outside = is_planning.set(True)
        try:
            getattr(importlib.import_module(f"{self.entry.package}.patch"), self.part)(patch)
            if self.entry.open_ended and not patch.checked_structure:
                raise RuntimeError("its range has no upper end, and it makes no structural check")
            if not patch.changes:
                raise RuntimeError("it changes nothing")
        except NotNeeded as verdict:
            # A library that is built another way may still have the hole.
            return Plan(refusal=Decision("failed" if self.entry.kind == "security" else "not-needed", str(verdict)))
        except Exception as error:
            return Plan(refusal=_failure(error))
        finally:
            is_planning.reset(outside)
        return Plan(patch.changes, patch.overrides)

    def carry_out(self, batch: Batch, plan: Plan) -> None:
        placeholders = self.changes if self.is_deferred else []
        standing = set() if placeholders else {change.target for change in self.changes if not change.superseded}
        missing = [change for change in plan.changes if change.target not in standing]
        for change in missing if placeholders else ():
            if isinstance(change, Wrap):
                held = (each for each in placeholders if isinstance(each, Wrap) and each.target == change.target)
                change.succeeds = next(held, None)
        self.refusal = plan.refusal
        self._overrides.append(plan.overrides)
        try:
            batch.install(missing)
        except Exception as error:
            self.refusal = _failure(error)
        if self.refusal is not None:
            self.remove(batch)
            return
        batch.remove(placeholders)
        self.changes = missing if placeholders else self.changes + missing
        self.is_deferred = plan.is_deferred
        self._take_stock()

    def remove(self, batch: Batch) -> None:
        while self._overrides:
            for each in reversed(self._overrides.pop()):
                each.undo()
        batch.remove(self.changes)
        self.changes, self.is_deferred = [], False
        self._take_stock()


def _failure(error: Exception) -> Decision:
    return Decision("failed", f"{type(error).__name__}: {error}")
