"""The one line that follows the traceback of a job that has died of a known error. Loaded only then."""

from __future__ import annotations

import os
import sys
import traceback
from types import TracebackType
from typing import Any

import hfpatch
from hfpatch import _way_back
from hfpatch.catalog import gate
from hfpatch.catalog.compiled import OLDEST
from hfpatch.catalog.diagnosis import fixes, matching
from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.catalog.versions import InUse, parsed
from hfpatch.runtime.settings import WRITTEN_FOR, read_settings

_OF_CODE = (AttributeError, ImportError, LookupError, NameError, RuntimeError, TypeError, ValueError)


def explain(error: BaseException, frames: TracebackType | None) -> None:
    is_fatal = frames is not None and frames.tb_frame.f_back is None  # pytest and IPython keep what they have caught
    if not is_fatal or not isinstance(error, Exception) or sys.stderr is None:
        return
    versions = InUse()

    def is_here(entry: Entry) -> bool:
        return gate.affected(entry, versions, OLDEST, explain=False).state != "not-needed"

    text = "".join(traceback.format_exception(type(error), error, frames))
    for match in matching.diagnose(text.splitlines(), is_here).matches:
        if fix := _fix(match.entry, frames):
            print(f"hfpatch: {match.entry.readme.summary} {fix}", file=sys.stderr)
            return
    # What is not imitated, such as the inner classes of models, fails in ways that no list knows.
    if isinstance(error, _OF_CODE) and "hfpatch run --use" not in str(error) and any(map(_imitates, hfpatch.status())):
        way = _named_way() or _way_for(frames)
        print(
            f"hfpatch: this code runs on a newer release than its own. If that is the cause, run: {way}",
            file=sys.stderr,
        )


def _imitates(record: Any) -> bool:
    return record.kind == OLD_API and record.state == "applied"


def _named_way(entry: Entry | None = None) -> str:
    """With what HFPATCH_WRITTEN_FOR says, unless that is too late for this entry."""
    named = read_settings().written_for
    spans = entry.affects[0].items() if entry else ()
    fits = named and all(name in named and span.first and parsed(named[name]) < span.first for name, span in spans)
    return _way_back.command(os.environ[WRITTEN_FOR]) if fits else ""


def _fix(entry: Entry, frames: TracebackType | None) -> str:
    """Nothing for a patch that was in place: then the error has another cause."""
    use = f"run: {_named_way(entry) or _way_for(frames)}" if fixes.is_of_old_code(entry) else ""
    if entry.kind == CAUSE and not entry.pin:
        return entry.readme.remedy
    if entry.kind == CAUSE:
        install = f"install {fixes.quoted_pins(entry)}"
        return f"To fix it, {use} (or {install})" if use else f"To fix it, {install}"
    more = f"(hfpatch explain {entry.id})"
    if entry.kind == ADVISORY:
        return f"To fix it, install {fixes.quoted_pins(entry)} {more}" if entry.pin else f"{entry.readme.remedy} {more}"
    [record] = [each for each in hfpatch.status() if each.id == entry.id]
    # A patch of many names is applied, and still lacks those that went before the release that the user has named.
    if entry.kind == OLD_API and (record.state == "available" or isinstance(entry, Problem)):
        return f"To fix it, {use}" + f" (or, beside newer code, {fixes.SHARING})" * (
            record.state in ("available", "applied")
        )
    if record.state == "available":
        return f"To fix it, set HFPATCH_ENABLE={entry.id} {more}"
    if record.state in ("disabled", "failed", "displaced"):
        return f"Its patch is {record.state}: {record.reason.partition('; affects')[0]} {more}"
    return ""


def _way_for(frames: TracebackType | None) -> str:
    """For the innermost code that is the user's own, or a model's."""
    stack = [frame for frame, _ in traceback.walk_tb(frames)]
    installed = ("<", os.path.dirname(os.__file__), os.path.dirname(hfpatch.__file__) + os.sep)
    files = (each.f_code.co_filename for each in reversed(stack))
    file = next((each for each in files if not each.startswith(installed) and "-packages" not in each), "")
    for frame in stack if "transformers_modules" in file else ():
        model = frame.f_locals.get("pretrained_model_name_or_path")
        if isinstance(model, (str, os.PathLike)) and os.path.isfile(os.path.join(model, "config.json")):
            return _way_back.command(os.fspath(model))
    return _way_back.for_code_in(file)
