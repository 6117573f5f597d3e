"""Weighs a log's exceptions against the matrix: the message, then the frames, then the versions."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli.diagnose.tracebacks import Log, Raised


class Match(NamedTuple):
    entry: Entry
    error: str  # the matrix's text
    frames: str  # those of the matrix that the traceback has
    confirmed: bool  # by versions in the log
    rivals: int  # other bugs that the same exception fits as well


class Diagnosis(NamedTuple):
    matches: list[Match]  # best first
    versions: dict[str, list[str]]
    ruled_out: list[Entry]  # by the versions
    wants_frames: list[Entry]  # their message is there, with no traceback to tell them from other causes


def diagnose(lines: Iterable[str]) -> Diagnosis:
    matrix, log = load_matrix(), Log()
    # Terminals and rich wrap a message anywhere.
    texts = [
        ("".join(text.split()), text, each)
        for each in (*matrix.patches, *matrix.advisories)
        for text in each.readme.errors
    ]
    found: dict[Entry, tuple[str, str]] = {}
    together: dict[Entry, set[Entry]] = {}
    in_a_library: set[Entry] = set()
    wants_frames: dict[Entry, None] = {}
    for raised in log.exceptions(lines):
        message = "".join(raised.message.split())
        fitting = {}
        for text, entry in ((text, entry) for squeezed, text, entry in texts if squeezed in message):
            frames = _frames_that_fit(entry, raised)
            if frames is not None:
                fitting[entry] = (text, frames)
                if not entry.readme.frames or raised.packages - {"", "torch"}:
                    in_a_library.add(entry)
            elif not raised.packages:
                wants_frames[entry] = None
        for entry, evidence in fitting.items():
            if entry not in found or len(fitting) < len(together[entry]):
                found[entry], together[entry] = evidence, set(fitting)

    ruled_out = [entry for entry in found if not gate.possible(entry, log.versions, absent=True)]
    confirmed = {entry for entry in found if gate.possible(entry, log.versions, absent=False)}
    # A common error that passes through none of the libraries says nothing, unless the log shows that they are there.
    possible = (in_a_library | confirmed).difference(ruled_out)
    matches = [
        Match(entry, *evidence, entry in confirmed, len(together[entry] & possible) - 1)
        for entry, evidence in found.items()
        if entry in possible
    ]
    matches.sort(key=lambda each: (not each.confirmed, each.rivals, -len(each.frames.split())))
    return Diagnosis(matches, log.versions, ruled_out, [] if found else list(wants_frames))


def _frames_that_fit(entry: Entry, raised: Raised) -> str | None:
    fitting = [each for each in entry.readme.frames if raised.frames.issuperset(each.split())]
    return max(fitting, key=len, default=None if entry.readme.frames else "")
