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

_advised: set[str] = set()
_has_spoken = False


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
    """At the start of a job, this takes the place of the count."""
    global _has_spoken
    due = [
        it for it in advisories if it.module in sys.modules and it.id not in _advised and it.id not in settings.disable
    ]
    if due:
        from hfpatch.catalog.diagnosis.fixes import quoted_pins

        _has_spoken = True
        _advised.update(each.id for each in due)
        texts = (f"{it.readme.summary} To fix it, install {quoted_pins(it)} (hfpatch explain {it.id})" for it in due)
        message = ". ".join(texts)
        notices.announce(message, topic=message)
        notices.announce(message)  # it is said already, and so the job's children say no count either


def count_patches(libraries: Iterable[str], decisions: Mapping[str, Decision]) -> None:
    """For the first library that gets any, with its companions."""
    global _has_spoken
    if notices.IS_RECORDED:
        from hfpatch.runtime import recording

        recording.note_stack(decisions)
    loud = [] if _has_spoken else [library for library in libraries if library not in SILENT]
    count = sum(decisions.get(row.entry.id, ("",))[0] == "waiting" for library in loud for row in rows_of(library))
    if count:
        _has_spoken = True
        stack = " with ".join(f"{library} {version_in_use(library)}" for library in loud if version_in_use(library))
        notices.announce(
            f"{stack} gets {count} patch{'es' if count > 1 else ''} "
            "(hfpatch.status() lists them; HFPATCH_QUIET=1 hides this line)"
        )
