"""Versions and settings in; which patches, and why, out. Pure: it imports no library and changes nothing."""

from __future__ import annotations

from types import MappingProxyType
from typing import Mapping, NamedTuple, Optional, Sequence

from packaging.version import InvalidVersion, Version

from hfpatch.catalog.entries import OLD_API, Entry
from hfpatch.catalog.versions import Range, final, parsed

Versions = Mapping[str, Optional[str]]  # None: not installed


class Settings(NamedTuple):
    """The user's choice of patches."""

    enable: dict[str, str]  # an id or a kind -> who asked for it
    disable: dict[str, str]
    strict: bool = False
    off: str = ""  # why nothing is to be patched
    mistakes: tuple[str, ...] = ()
    written_for: Mapping[str, str] = MappingProxyType({})  # by library; empty if the user has not said


class Decision(NamedTuple):
    state: str  # `waiting` is the gate's yes: the registry turns it into `applied`
    reason: str


def affected(entry: Entry, versions: Versions, oldest: Mapping[str, Version], explain: bool = True) -> Decision:
    """Whether the stack has the bug: `waiting`, `not-needed`, or `failed` if that cannot be known.

    Without `explain`, only a failure gets its reason.
    """
    doubt = ""
    state = "not-needed"
    for combination in entry.affects:
        doubts = []
        for package, span in combination.items():
            found = versions.get(package)
            if span.absent != (found is None):
                break
            if found is None:
                continue
            try:
                version = parsed(found)
            except InvalidVersion:
                doubts.append(f"the version of {package}, {found!r}, cannot be parsed")
                continue
            if not span.holds(version):
                break
            if package in oldest and final(version) < oldest[package]:
                doubts.append(f"{package} {found} is older than {oldest[package]}, the oldest that is supported")
        else:
            if doubts:
                doubt = doubts[0]
            else:
                state = "waiting"
    if doubt and state != "waiting":
        return Decision("failed", doubt)
    if not explain:
        return Decision(state, "")
    found_here = ", ".join(
        f"{name} {versions[name]}" if versions.get(name) else f"no {name}" for name in entry.packages
    )
    return Decision(state, f"affects {entry.required}; found {found_here}")


def possible(entry: Entry, versions: Mapping[str, Sequence[str] | None], absent: bool) -> bool:
    """Whether the bug can be there, given each package's candidates, or None for any.

    `absent` is the answer for a package that is not listed.
    """

    def may_hold(package: str, span: Range) -> bool:
        if package not in versions:
            return absent or span.absent
        candidates = versions[package]
        return (candidates is None and not span.absent) or any(span.holds(Version(each)) for each in candidates or ())

    return any(all(may_hold(*each) for each in combination.items()) for combination in entry.affects)


def decide(
    entry: Entry, versions: Versions, oldest: Mapping[str, Version], settings: Settings, explain: bool = True
) -> Decision:
    need = affected(entry, versions, oldest, explain)
    if need.state == "not-needed":
        return need
    if settings.off:
        return Decision("disabled", f"turned off by {settings.off}; {need.reason}")
    for name in (entry.id, entry.kind):  # an id outranks a kind; between equals, off wins
        if name in settings.disable:
            return Decision("disabled", f"turned off by {settings.disable[name]}; {need.reason}")
        if name in settings.enable and (name == entry.id or not entry.by_id_only):
            return need
    if entry.kind == "opt-in":
        return Decision("available", f"off unless HFPATCH_ENABLE={entry.id}; {need.reason}")
    if entry.kind == OLD_API and not _is_missed(entry, versions, settings.written_for):
        return Decision("available", f"off unless HFPATCH_WRITTEN_FOR lies before the removal; {need.reason}")
    return need


def _is_missed(entry: Entry, versions: Versions, written_for: Mapping[str, str]) -> bool:
    """Whether the code was written before the removal, which the first range of the row dates."""
    library, span = next(iter(entry.affects[0].items()))
    if library not in written_for:
        return False
    try:
        removed_by = parsed(versions.get(library) or "0") if entry.rolling else span.first
    except InvalidVersion:  # `affected` has made that a failure, which is to be reported
        return True
    return removed_by is not None and parsed(written_for[library]) < removed_by
