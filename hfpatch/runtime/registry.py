"""Keeps the live process in step with what the gate decides."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
from typing import TYPE_CHECKING, Callable, Iterable

from hfpatch import _watcher as watcher
from hfpatch.catalog import gate
from hfpatch.catalog.compiled import OLDEST, Row, all_rows, rows_of
from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.gate import Decision, Settings
from hfpatch.catalog.index import COMPANIONS, MODULES
from hfpatch.catalog.versions import InUse, version_in_use
from hfpatch.patching.changes import Batch
from hfpatch.runtime import announcements
from hfpatch.runtime.installation import Installation, Plan
from hfpatch.runtime.notices import Reporter
from hfpatch.runtime.settings import read_settings

if TYPE_CHECKING:
    from hfpatch.runtime.status import Status

# The gate's answer, and the function of the patch's module that follows from it. A detector only observes.
_PARTS = {"waiting": "apply", "available": "detect"}


class _Choice:
    """What the gate has decided for the libraries in use."""

    def __init__(self, settings: Settings, forced: set[str]) -> None:
        self.settings, self.versions, self._forced = settings, InUse(), forced
        self.libraries: list[str] = []
        self.advisories: list[Entry] = []
        self.decisions: dict[str, Decision] = {}
        self.wanted: dict[str, tuple[Row, str]] = {}

    def widened(self, libraries: list[str]) -> _Choice:
        """A copy, since another thread may be reading this one."""
        wider = _Choice(self.settings, self._forced)
        wider.libraries, wider.versions, wider.advisories = libraries, InUse(self.versions), [*self.advisories]
        wider.decisions, wider.wanted = {**self.decisions}, {**self.wanted}
        for library in libraries:
            for row in () if library in self.libraries else rows_of(library):
                wider._decide(row)
        return wider

    def _decide(self, row: Row) -> None:
        entry = row.entry
        if entry.kind != ADVISORY:
            decision = gate.decide(entry, self.versions, OLDEST, self.settings, explain=False)
            self.decisions[entry.id] = decision = Decision("waiting", "") if entry.id in self._forced else decision
            if _PARTS.get(decision.state) in row.parts:
                self.wanted[entry.id] = row, _PARTS[decision.state]
        elif entry.pin and gate.affected(entry, self.versions, OLDEST, explain=False).state == "waiting":
            self.advisories.append(entry)

    def still_holds(self, settings: Settings, libraries: list[str]) -> bool:
        """A module that has been loaded since may have another version than its metadata says."""
        same = settings is self.settings and set(libraries).issuperset(self.libraries)
        return same and all(version_in_use(name) == was for name, was in self.versions.items())


class Registry:
    def __init__(self) -> None:
        self._settings: Settings | None = None
        self._choice: _Choice | None = None
        self._applied: _Choice | None = None  # it wants all the installations
        self._installations: dict[str, Installation] = {}
        self._changed_modules: set[str] = set()
        self._reporters: dict[str, Reporter] = {}
        self._forced: set[str] = set()
        self._loading: set[tuple[int, str]] = set()  # a thread, and a patch
        self._new_lock()

    def _new_lock(self) -> None:
        # Nothing is imported under it: a thread that waits for it may hold a module's import lock.
        self._lock = threading.RLock()

    def activate(
        self, enable: str | Iterable[str], disable: str | Iterable[str], strict: bool, written_for: str = ""
    ) -> None:
        settings = read_settings(enable, disable, strict, written_for)
        with self._lock, Batch() as batch:
            if self._settings is not None and self._settings.written_for != settings.written_for:
                for name in [name for name, each in self._installations.items() if each.entry.kind == OLD_API]:
                    self._installations.pop(name).remove(batch)
            self._settings = settings
            self._installations = {name: each for name, each in self._installations.items() if each.refusal is None}
        if not settings.off:
            watcher.watch()
        self.catch_up()

    def deactivate(self) -> None:
        watcher.stop()
        with self._lock, Batch() as batch:
            self._settings = Settings({}, {}, off="hfpatch.deactivate()")
            self._forced.clear()
            while self._installations:
                self._installations.popitem()[1].remove(batch)

    def force(self, patch_id: str) -> None:
        """Apply a patch outside its range, as a .dev0 build would get it. For the differential test."""
        self._forced.add(patch_id)
        self._choice = None
        self.catch_up()

    def before_import(self) -> None:
        self._keep_in_step(_has_run)

    def after_import(self, name: str) -> None:
        with self._lock:
            for installation in self._installations.values() if name in self._changed_modules else ():
                installation.supersede(name)
        self._keep_in_step(lambda module: module == name or _has_run(module))

    def catch_up(self) -> None:
        """An import that began before the watcher did will not be reported, so wait for its end."""
        self._choose()
        for name in filter(_is_running, watcher.watched.copy()):
            importlib.import_module(name)
        self._keep_in_step(_has_run)

    def installation(self, patch_id: str) -> Installation | None:
        return self._installations.get(patch_id)

    def load_deferred(self) -> None:
        for installation in list(self._installations.values()):
            self._load(installation)

    def status(self) -> Status:
        from hfpatch.runtime import status

        self.load_deferred()  # only a patch itself knows whether the library is built as it expects
        settings, versions = self._settings or read_settings(), InUse()
        records = []
        for entry in (row.entry for row in all_rows() if row.entry.kind != ADVISORY):
            decision = gate.decide(entry, versions, OLDEST, settings)
            decision = Decision("waiting", "forced") if entry.id in self._forced else decision
            state = status.live_state(entry, decision, self._installations.get(entry.id), _has_run(entry.module))
            records.append(status.record(entry.id, entry.kind, state, self._reporter(entry).count))
        return status.Status([*records, *status.broken_entries()])

    def _choose(self) -> _Choice:
        settings = self._settings = self._settings or read_settings()
        libraries = _libraries_in_use()
        choice = self._choice
        if choice is None or not choice.still_holds(settings, libraries):
            choice = _Choice(settings, self._forced)
        if choice is not self._choice or choice.libraries != libraries:
            choice = choice.widened(libraries)
            entries = [row.entry for row, _ in choice.wanted.values()]
            watcher.awaited.update(entry.consumer for entry in entries if entry.consumer)
            watcher.awaited.update(entry.module for entry in choice.advisories)
            watcher.watched.update(watcher.awaited, (entry.module for entry in entries))
            # A model's module may be what imports the patch's own, and then has begun before the patch is planned.
            awaiting = (row.parts[part] or () for row, part in choice.wanted.values() if row.awaits)
            watcher.watched.update(target.partition(":")[0] for targets in awaiting for target in targets)
            self._choice = choice  # only now, or another thread could go on to import a module that is not watched yet
        return choice

    def _keep_in_step(self, has_run: Callable[[str], bool]) -> None:
        has_run = functools.lru_cache(maxsize=None)(has_run)
        while True:
            choice = self._choose()
            plans = [
                self._plan(row, part, choice)
                for row, part in choice.wanted.values()
                if row.entry.module in sys.modules and self._is_due(row, part, has_run)
            ]
            with self._lock, Batch() as batch:
                # Another thread may have changed the settings, or imported a library whose patches this would remove.
                if choice.settings is not self._settings or choice.libraries != _libraries_in_use():
                    continue
                for name, installation in () if choice is self._applied else list(self._installations.items()):
                    # Not by its row: two threads that read the index at once each get rows of their own.
                    if name not in choice.wanted or choice.wanted[name][1] != installation.part:
                        self._installations.pop(name).remove(batch)
                self._applied = choice
                for installation, plan in plans:
                    standing = self._installations.setdefault(installation.entry.id, installation)
                    if standing is installation and installation.lacks_changes:
                        watcher.watched.update(self._carry_out(installation, batch, plan))
                break
        if not choice.settings.off:
            decisions = self._report(choice)
            announcements.advise(choice.advisories, choice.settings)
            announcements.count_patches(choice.libraries, decisions)

    def _is_due(self, row: Row, part: str, has_run: Callable[[str], bool]) -> bool:
        standing = self._installations.get(row.entry.id)
        if standing is not None and standing.part == part and not standing.lacks_changes:
            return False
        entry = row.entry
        if self._loading and (threading.get_ident(), entry.id) in self._loading:  # it has imported a library itself
            return False
        if entry.consumer == entry.module:  # it is the library's own import that needs the patch
            return entry.module in sys.modules
        return has_run(entry.module) and (
            not entry.consumer or entry.consumer in sys.modules or entry.id in self._forced
        )

    def _plan(self, row: Row, part: str, choice: _Choice) -> tuple[Installation, Plan]:
        installation = self._installations.get(row.entry.id)
        if installation is None or installation.part != part:
            installation = Installation(row, part, self._reporter(row.entry))
        if installation.was_reloaded:  # the objects from before that need the real patch too
            self._load(installation)
        # Strictness wants every failure now.
        deferred = not choice.settings.strict and installation.plan_placeholders(
            functools.partial(self._load, installation)
        )
        return installation, deferred or self._plan_in_full(installation)

    def _plan_in_full(self, installation: Installation) -> Plan:
        this_load = threading.get_ident(), installation.entry.id
        self._loading.add(this_load)
        try:
            return installation.plan()
        finally:
            self._loading.discard(this_load)

    def _load(self, installation: Installation) -> None:
        if not installation.is_deferred or (threading.get_ident(), installation.entry.id) in self._loading:
            return
        plan = self._plan_in_full(installation)
        with self._lock, Batch() as batch:
            if installation.is_deferred:
                self._carry_out(installation, batch, plan)
        if installation.refusal is not None and self._choice is not None:
            self._report(self._choice)

    def _carry_out(self, installation: Installation, batch: Batch, plan: Plan) -> set[str]:
        """Returns the modules that it has changed."""
        installation.carry_out(batch, plan)
        modules = {change.module for change in installation.changes}
        self._changed_modules |= modules
        return modules

    def _report(self, choice: _Choice) -> dict[str, Decision]:
        """Returns the gate's decisions, with what the patches themselves have said since."""
        if choice.settings.strict:
            self.load_deferred()
        refusals = {name: each.refusal for name, each in list(self._installations.items()) if each.refusal}
        decisions = {**choice.decisions, **refusals} if refusals else choice.decisions
        announcements.report_problems(decisions, choice.settings)
        return decisions

    @property
    def _chosen(self) -> Settings:
        return self._settings or Settings({}, {})

    def _reporter(self, entry: Entry) -> Reporter:
        if entry.id not in self._reporters:
            self._reporters[entry.id] = Reporter(entry, lambda: self._chosen.enable, lambda: self._chosen.written_for)
        return self._reporters[entry.id]


def _libraries_in_use() -> list[str]:
    imported = [library for module, library in MODULES.items() if module in sys.modules]
    return sorted({each for name in imported for each in (name, *COMPANIONS[name])})


def _is_running(module_name: str) -> bool:
    return getattr(getattr(sys.modules.get(module_name), "__spec__", None), "_initializing", False)


def _has_run(module_name: str) -> bool:
    return sys.modules.get(module_name) is not None and not _is_running(module_name)


registry = Registry()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=registry._new_lock)
