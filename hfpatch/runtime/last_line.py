"""The one line that follows the traceback of a job that has died of a known error. Loaded only then."""

from __future__ import annotations

import sys
import traceback
from types import TracebackType

import hfpatch
from hfpatch.catalog import gate
from hfpatch.catalog.compiled import OLDEST
from hfpatch.catalog.diagnosis import fixes, matching
from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.catalog.versions import InUse


def explain(error: BaseException, frames: TracebackType | None) -> None:
    is_fatal = frames is not None and frames.tb_frame.f_back is None  # pytest and IPython keep what they have caught
    if not is_fatal or not isinstance(error, Exception) or sys.stderr is None:
        return
    versions = InUse()

    def is_here(entry: Entry) -> bool:
        return gate.affected(entry, versions, OLDEST, explain=False).state != "not-needed"

    text = "".join(traceback.format_exception(type(error), error, frames))
    for match in matching.diagnose(text.splitlines(), is_here).matches:
        if fix := _fix(match.entry):
            print(f"hfpatch: {match.entry.readme.summary} {fix}", file=sys.stderr)
            return


def _fix(entry: Entry) -> str:
    """Nothing for a patch that was in place: then the error has another cause."""
    if entry.kind == CAUSE:
        return f"To fix it, install {fixes.quoted_pins(entry)}, or run: hfpatch lock"
    more = f"(hfpatch explain {entry.id})"
    if entry.kind == ADVISORY:
        return f"To fix it, install {fixes.quoted_pins(entry)} {more}" if entry.pin else f"{entry.readme.remedy} {more}"
    [record] = [each for each in hfpatch.status() if each.id == entry.id]
    # A patch of many names is applied, and still lacks those that went before the release that the user has named.
    if entry.kind == OLD_API and (
        record.state == "available" or (isinstance(entry, Problem) and record.state == "applied")
    ):
        return f"To fix it, set {fixes.written_for(entry)} {more}"
    if record.state == "available":
        return f"To fix it, set HFPATCH_ENABLE={entry.id} {more}"
    if record.state in ("disabled", "failed", "displaced"):
        return f"Its patch is {record.state}: {record.reason.partition('; affects')[0]} {more}"
    return ""
