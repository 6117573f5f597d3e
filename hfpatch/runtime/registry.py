"""Keeps the live process in step with what the gate decides."""

from __future__ import annotations

import importlib
import os
import sys
import threading
from typing import Iterable

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.gate import Decision, Settings
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import InUse, version_in_use
from hfpatch.patching.changes import Batch, Change
from hfpatch.patching.handle import NotNeeded, Patch
from hfpatch.runtime import notices, watcher
from hfpatch.runtime.settings import read_settings
from hfpatch.runtime.status import Record, Status

# Appended to an id, it names the observers that stand in for an opt-in patch while that is off.
_DETECTOR = " (its detector)"


class Registry:
    def __init__(self) -> None:
        self._settings: Settings | None = None
        self._installed: dict[str, list[Change]] = {}
        self._refused: dict[str, Decision] = {}  # those that the gate let through, but that did not apply
        self._reporters: dict[str, notices.Reporter] = {}
        self._patches: dict[str, list[Patch]] = {}
        self._announced = False
        self._forced: set[str] = set()
        self._last_decided: tuple[Settings | None, InUse, dict[str, Decision]] = None, InUse(), {}
        self._new_lock()

    def _new_lock(self) -> None:
        # Nothing is imported under it: a thread that waits for it may hold a module's import lock.
        self._lock = threading.RLock()

    def activate(self, enable: str | Iterable[str], disable: str | Iterable[str], strict: bool) -> None:
        self._settings = read_settings(load_matrix(), enable, disable, strict)
        self._refused.clear()
        if not self._settings.off:
            watcher.watch()
        self.imported(None)

    def deactivate(self) -> None:
        watcher.stop()
        with self._lock, Batch() as batch:
            self._settings = Settings({}, {}, off="hfpatch.deactivate()")
            self._forced.clear()
            while self._installed:
                self._remove(batch, next(reversed(self._installed)))

    def force(self, patch_id: str) -> None:
        """Apply a patch outside its range, as a .dev0 build would get it. For the differential test."""
        self._forced.add(patch_id)
        self.imported(None)

    def imported(self, module_name: str | None) -> None:
        """Called when a watched module has just run, with "" if it has not, and with None to catch up."""
        matrix = load_matrix()
        watcher.awaited.update(entry.consumer for entry in matrix.patches if entry.consumer)
        watcher.awaited.update(entry.module for entry in matrix.advisories if entry.pin)
        watcher.watched.update(watcher.awaited, (entry.module for entry in matrix.patches))
        if module_name is None:
            _await_other_threads(watcher.watched.copy())
        with self._lock:
            settings = self._settings = self._settings or read_settings(matrix)
            for changes in self._installed.values():
                for change in changes:
                    change.superseded |= change.module == module_name

        decisions = self._decide(settings, explain=False)
        wanted = {entry.id: entry for entry in matrix.patches if decisions[entry.id].state == "waiting"}
        wanted.update((each.id + _DETECTOR, each) for each in matrix.patches if decisions[each.id].state == "available")
        plans = {
            name: self._plan(name, entry)
            for name, entry in wanted.items()
            if (entry.module == module_name or _has_run(entry.module))
            and (not entry.consumer or entry.consumer in sys.modules or name in self._forced)
            and self._lacks_changes(name)
        }
        with self._lock, Batch() as batch:
            if settings is not self._settings:  # another thread has made a newer choice
                return
            for patch_id in self._installed.keys() - wanted.keys():
                self._remove(batch, patch_id)
            for patch_id, changes in plans.items():
                self._install(batch, patch_id, changes)
        if not settings.off:
            self._report(
                settings, {**decisions, **{name: self._refused[name] for name in wanted if name in self._refused}}
            )

    def status(self) -> Status:
        matrix = load_matrix()
        decisions = self._decide(self._settings or read_settings(matrix), explain=True)
        rows = [(entry.id, entry.kind, self._live_state(entry, decisions[entry.id])) for entry in matrix.patches]
        rows += [(name, "unknown", Decision("failed", problem)) for name, problem in matrix.broken.items()]
        return Status(
            Record(id=name, kind=kind, state=state, reason=reason, fired=self._count(name))
            for name, kind, (state, reason) in rows
        )

    def _decide(self, settings: Settings, explain: bool) -> dict[str, Decision]:
        matrix, versions = load_matrix(), InUse()
        last_settings, last_versions, decisions = self._last_decided
        if (
            explain
            or settings is not last_settings
            or any(versions.get(name) != was for name, was in last_versions.items())
        ):
            decisions = {
                each.id: gate.decide(each, versions, matrix.oldest, settings, explain) for each in matrix.patches
            }
            self._last_decided = settings, versions, decisions
        return {**decisions, **dict.fromkeys(self._forced, Decision("waiting", "forced"))}

    def _lacks_changes(self, patch_id: str) -> bool:
        changes = self._installed.get(patch_id, [])
        standing = {change.target for change in changes if not change.superseded}
        return patch_id not in self._refused and (not changes or standing != {change.target for change in changes})

    def _plan(self, name: str, entry: Entry) -> list[Change]:
        patch = Patch(self._reporter(entry), rank=load_matrix().patches.index(entry))
        try:
            module = importlib.import_module(f"{entry.package}.patch")
            if name == entry.id:
                module.apply(patch)
            elif hasattr(module, "detect"):
                module.detect(patch)
            else:
                raise NotNeeded("it has no detector")
            if entry.open_ended and not patch.checked_structure:
                raise RuntimeError("its range has no upper end, and it makes no structural check")
            if not patch.changes:
                raise RuntimeError("it changes nothing")
        except NotNeeded as verdict:
            self._refused[name] = Decision("not-needed", str(verdict))
        except Exception as error:
            self._refused[name] = Decision("failed", f"{type(error).__name__}: {error}")
        self._patches.setdefault(name, []).append(patch)
        return patch.changes

    def _install(self, batch: Batch, patch_id: str, changes: list[Change]) -> None:
        earlier = self._installed.get(patch_id, [])
        standing = {change.target for change in earlier if not change.superseded}
        missing = [change for change in changes if change.target not in standing]
        if patch_id not in self._refused:
            try:
                batch.install(missing)
            except Exception as error:
                self._refused[patch_id] = Decision("failed", f"{type(error).__name__}: {error}")
            else:
                # Superseded changes stay: other modules still hold the objects from before a reload.
                self._installed[patch_id] = earlier + missing
                watcher.watched.update(change.module for change in missing)
                return
        self._remove(batch, patch_id)

    def changes_of(self, patch_id: str) -> list[Change]:
        return [*self._installed.get(patch_id, ()), *self._installed.get(patch_id + _DETECTOR, ())]

    def _remove(self, batch: Batch, patch_id: str) -> None:
        for patch in self._patches.pop(patch_id, []):
            for override in patch.overrides:
                override.undo()
        batch.remove(self._installed.pop(patch_id, []))

    def _reporter(self, entry: Entry) -> notices.Reporter:
        return self._reporters.setdefault(
            entry.id, notices.Reporter(entry, lambda: self._settings.enable if self._settings else ())
        )

    def _count(self, patch_id: str) -> int:
        return self._reporters[patch_id].count if patch_id in self._reporters else 0

    def _report(self, settings: Settings, decisions: dict[str, Decision]) -> None:
        matrix = load_matrix()
        failures: dict[str, list[str]] = {}
        for patch_id, (state, reason) in decisions.items():
            if state == "failed":
                failures.setdefault(reason, []).append(patch_id)
        problems = [*matrix.broken.values(), *settings.mistakes]
        problems += [f"cannot apply {', '.join(ids)}: {reason}" for reason, ids in failures.items()]
        if problems and settings.strict:
            raise notices.StrictError(f"hfpatch: {'; '.join(problems)}")
        for problem in problems:
            notices.warn_once(problem)

        versions = InUse()
        for entry in matrix.advisories:
            due = entry.pin and entry.module in sys.modules and entry.id not in settings.disable
            if due and gate.affected(entry, versions, matrix.oldest, explain=False).state == "waiting":
                notices.notify(f'{entry.readme.summary} To cure it, install "{entry.pin}" (hfpatch explain {entry.id})')

        count = sum(decision.state == "waiting" for decision in decisions.values())
        if count and not self._announced and any(library in sys.modules for library in watcher.LIBRARIES):
            self._announced = True
            found = {library: version_in_use(library) for library in watcher.LIBRARIES}
            stack = " with ".join(f"{library} {version}" for library, version in found.items() if version)
            notices.announce(
                f"{stack} gets {count} patch{'es' if count > 1 else ''} "
                "(hfpatch.status() lists them; HFPATCH_QUIET=1 hides this line)"
            )

    def _live_state(self, entry: Entry, decision: Decision) -> Decision:
        from hfpatch.patching import overrides

        changes = [change for change in self._installed.get(entry.id, ()) if not change.superseded]
        if changes:
            displaced = [text for text in map(overrides.displacement, changes) if text]
            bypassed = [f"bypassed by {name}" for change in changes for name in overrides.bypasses(change)]
            return Decision(
                "displaced" if displaced else "applied", "; ".join([*displaced, *bypassed, decision.reason])
            )
        if entry.id + _DETECTOR in self._installed:
            return Decision(decision.state, f"{decision.reason}; you are told if a run meets the bug")
        if decision.state != "waiting":
            return decision
        if entry.id in self._refused:
            state, reason = self._refused[entry.id]
            return Decision(state, f"{reason}; {decision.reason}")
        if entry.consumer and entry.consumer not in sys.modules:
            return Decision("waiting", f"{entry.consumer} is not imported yet; {decision.reason}")
        if _has_run(entry.module):
            return Decision(
                "failed", f"{entry.module} was imported unnoticed: call hfpatch.activate(); {decision.reason}"
            )
        return Decision("waiting", f"{entry.module} is not imported yet; {decision.reason}")


def _is_running(module_name: str) -> bool:
    return getattr(getattr(sys.modules.get(module_name), "__spec__", None), "_initializing", False)


def _has_run(module_name: str) -> bool:
    return sys.modules.get(module_name) is not None and not _is_running(module_name)


def _await_other_threads(module_names: Iterable[str]) -> None:
    """An import that began before the watcher did will not be reported, so wait for its end."""
    for name in filter(_is_running, module_names):
        importlib.import_module(name)


registry = Registry()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=registry._new_lock)
