"""Weighs a log's exceptions against what is known: the message, then the frames, then the versions."""

from __future__ import annotations

import re
from collections import deque
from typing import Callable, Iterable, Iterator, NamedTuple

from hfpatch.catalog import gate
from hfpatch.catalog.compiled import all_rows
from hfpatch.catalog.diagnosis import removed_names
from hfpatch.catalog.diagnosis.tracebacks import Log, Raised
from hfpatch.catalog.entries import OLD_API, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.problems import Problem

_ALONE = "(none)"  # among an entry's frames: its message counts if it is pasted without a traceback
_NOT_ALONE = "(none) unless "
_MOST_LACKING = 8
_MAY_LACK = re.compile(
    r"No\s+module|import\s+name|no\s+attribute|keyword|not\s+used\s+by|requires|pip\s+install|Could\s+not\s+import"
    r"|KeyError|model\s+type"
)


class Match(NamedTuple):
    entry: Entry
    error: str  # the matrix's text
    frames: str  # those of the matrix that the traceback has
    confirmed: bool  # by versions in the log
    rivals: int  # other bugs that the same exception fits as well
    was_caught: bool = False  # a missed name that was only logged, before a traceback about something else


class Diagnosis(NamedTuple):
    matches: list[Match]  # best first
    versions: dict[str, list[str]]
    ruled_out: list[Entry]  # by the versions
    wants_frames: list[Entry]  # their message is there, with no traceback to tell them from other causes
    lacking: list[Raised]  # the last few that speak of something missing or refused, if no match explains them


class _Signature(NamedTuple):
    parts: list[str]  # in this order, with anything between them
    text: str
    entry: Entry


class _Fit(NamedTuple):
    error: str
    frames: str
    others: frozenset[Entry]  # that fit the same exception


def diagnose(lines: Iterable[str], is_here: Callable[[Entry], bool] | None = None) -> Diagnosis:
    """`is_here` says which bugs the stack has. Without it, the versions in the log do."""
    log = Log()
    signatures = [
        _Signature(_squeezed(text).split("..."), text, entry)
        for entry in (*(row.entry for row in all_rows()), *load_matrix().causes)
        for text in entry.readme.errors
    ]
    found: dict[Entry, _Fit] = {}
    wants_frames: dict[Entry, None] = {}
    lacking: deque[Raised] = deque(maxlen=_MOST_LACKING)
    has_traceback = False
    raised_by: set[Entry] = set()  # and not only warned of
    caught: set[Entry] = set()
    for raised in log.exceptions(lines):
        fitting: dict[Entry, tuple[str, str]] = {}
        for signature in _in_message(signatures, _squeezed(raised.message)):
            frames = _frames_that_fit(signature.entry, raised)
            if frames is not None:
                fitting[signature.entry] = (signature.text, frames)
            elif not raised.packages:
                wants_frames[signature.entry] = None
        for cause in removed_names.causes_of(raised.message):
            text = cause.readme.errors[0]
            if cause.pin:  # the message about SFTTrainer ends in the one about Trainer
                fitting = {each: fit for each, fit in fitting.items() if fit[0] == text or not text.endswith(fit[0])}
            fitting[cause] = (text, "")
            if not (has_traceback or raised.packages) and raised.message.startswith("Error: "):  # with no class
                caught.add(cause)
        if raised.packages and not has_traceback:  # what came before it were only warnings
            has_traceback = True
            lacking.clear()
            raised_by.clear()
        raised_by.update(fitting)
        if bool(raised.packages) == has_traceback and _MAY_LACK.search(raised.message) and raised not in lacking:
            lacking.append(raised)
        for entry, evidence in fitting.items():
            if entry not in found or len(fitting) <= len(found[entry].others):
                found[entry] = _Fit(*evidence, frozenset(fitting) - {entry})

    may_be_here = is_here or (lambda entry: gate.possible(entry, log.versions, absent=True))
    ruled_out = [entry for entry in found if not may_be_here(entry)]
    possible = {entry: fit for entry, fit in found.items() if entry not in ruled_out}
    caught -= raised_by
    if not raised_by.isdisjoint(possible):
        possible = {entry: fit for entry, fit in possible.items() if entry not in caught}
    kept = {entry: fit for entry, fit in possible.items() if not _is_outranked(entry, fit, possible)}
    matches = [
        Match(entry, *fit[:2], gate.possible(entry, log.versions, absent=False), len(fit.others & kept.keys()))
        for entry, fit in kept.items()
    ]
    matches = [each._replace(was_caught=each.entry in caught) for each in matches]
    matches.sort(key=lambda each: (not each.confirmed, each.rivals, -len(each.frames.split())))
    bugs_ruled_out = [entry for entry in ruled_out if not isinstance(entry, Problem)]
    unexplained = list(lacking) if raised_by.isdisjoint(kept) else []
    return Diagnosis(matches, log.versions, bugs_ruled_out, [] if found else list(wants_frames), unexplained)


def _squeezed(text: str) -> str:
    """Terminals and rich wrap a message anywhere."""
    return "".join(text.split())


def _in_message(signatures: list[_Signature], message: str) -> Iterator[_Signature]:
    for each in signatures:
        if each.parts[0] in message and re.search(".{0,2000}".join(map(re.escape, each.parts)), message):
            yield each


def _frames_that_fit(entry: Entry, raised: Raised) -> str | None:
    if not entry.readme.frames:
        return ""
    # `FRAMES if TEXT` holds for one of several messages.
    parts = (each.partition(" if ") for each in entry.readme.frames)
    lines = [frames for frames, _, text in parts if _squeezed(text) in _squeezed(raised.message)]
    if not raised.packages:
        exceptions = [each[len(_NOT_ALONE) :] for each in lines if each.startswith(_NOT_ALONE)]
        counts = _ALONE in lines or (exceptions and not any(each in raised.message for each in exceptions))
        return "" if counts else None
    # An error that passes through torch alone is far more often the caller's own.
    fitting = [
        each
        for each in lines
        if raised.frames.issuperset(each.split()) and not all(f"torch/{it}" in raised.frames for it in each.split())
    ]
    return max(fitting, key=len, default=None)


def _is_outranked(entry: Entry, fit: _Fit, possible: dict[Entry, _Fit]) -> bool:
    """A bug goes before a cause, and the message with its frames before the message alone.

    Libraries raise an error anew under other frames, so this looks at the whole log.
    """
    return any(
        (
            isinstance(entry, Problem)
            and not isinstance(other, Problem)
            and (other in fit.others or fit.error in its.error)
            # Without a traceback, the name may be missed by any code, and not just by the library that has the bug.
            and not (entry.kind == OLD_API and other.kind != OLD_API and other.readme.frames and not its.frames)
        )
        or (not fit.frames and its.frames and fit.error == its.error)
        for other, its in possible.items()
    )
