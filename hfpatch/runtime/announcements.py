"""What the user hears as a library is imported."""

from __future__ import annotations

import sys
from typing import Iterable, Mapping

from hfpatch.catalog.compiled import all_rows, rows_of
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.gate import Decision, Settings
from hfpatch.catalog.index import BROKEN, SILENT
from hfpatch.catalog.versions import version_in_use
from hfpatch.runtime import notices

_counted: set[str] = set()  # the libraries


def report_problems(decisions: Mapping[str, Decision], settings: Settings) -> None:
    failures: dict[str, list[str]] = {}
    for patch_id, (state, reason) in decisions.items():
        if state == "failed":
            failures.setdefault(reason, []).append(patch_id)
    problems = [*BROKEN.values(), *settings.mistakes]
    unapplied = {f"cannot apply {', '.join(ids)}: {reason}": ids for reason, ids in failures.items()}
    problems += unapplied
    if problems and settings.strict:
        raise notices.StrictError(f"hfpatch: {'; '.join(problems)}")
    for problem, ids in unapplied.items():
        if any(row.entry.id in ids and row.entry.kind == "security" for row in all_rows()):
            notices.alarm(problem)
    for problem in problems:
        notices.warn_once(problem)


def advise(advisories: Iterable[Entry], settings: Settings) -> None:
    for entry in advisories:
        if entry.module in sys.modules and entry.id not in settings.disable:
            from hfpatch.catalog.diagnosis.fixes import quoted_pins

            fix = f"To fix it, install {quoted_pins(entry)} (hfpatch explain {entry.id})"
            notices.notify(f"{entry.readme.summary} {fix}")


def count_patches(libraries: Iterable[str], decisions: Mapping[str, Decision]) -> None:
    """One line for a library and its companions."""
    new = [library for library in libraries if library not in _counted and library not in SILENT]
    counts = {
        library: sum(decisions.get(row.entry.id, ("",))[0] == "waiting" for row in rows_of(library)) for library in new
    }
    count = sum(counts.values())
    if count:
        _counted.update(new)
        stack = " with ".join(f"{library} {version_in_use(library)}" for library in new if version_in_use(library))
        notices.announce(
            f"{stack} gets {count} patch{'es' if count > 1 else ''} "
            "(hfpatch.status() lists them; HFPATCH_QUIET=1 hides this line)"
        )
