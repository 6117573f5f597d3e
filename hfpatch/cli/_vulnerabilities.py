"""The published vulnerabilities of this environment or of a project's pins, as the commands report them."""

from __future__ import annotations

import functools
import importlib.util
import os
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Sequence

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import InUse
from hfpatch.catalog.vulnerabilities import (
    NOT_PRESENT,
    STATES,
    Finding,
    Vulnerability,
    assess,
    load_vulnerabilities,
    may_hold,
)
from hfpatch.cli import _output
from hfpatch.runtime.settings import read_settings

INCOMPLETE = "hfpatch does not know of every vulnerability: run a scanner too."
_LIFTS_TORCHS_DEFAULT = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"


def why_off(entry: Entry) -> str:
    """By the versions and the variables."""
    return _why_off(InUse(), read_settings(), entry)


def _why_off(versions: gate.Versions, settings: gate.Settings, entry: Entry) -> str:
    decision = gate.decide(entry, versions, load_matrix().oldest, settings)
    return "" if decision.state == "waiting" else decision.reason.partition("; affects ")[0]


def installed(obstacle: Callable[[Entry], str] = why_off) -> list[Finding]:
    versions, known = InUse(), load_vulnerabilities()
    if os.environ.get(_LIFTS_TORCHS_DEFAULT, "").lower() in ("1", "y", "yes", "true"):  # no torch is safe then
        known = tuple(it._replace(needs={k: v for k, v in it.needs.items() if k != "torch"}) for it in known)
    return [
        _unimportable(each) or assess(each, versions, has_code(each), obstacle)
        for each in known
        if each.concerns(versions)
    ]


def _unimportable(vulnerability: Vulnerability) -> Finding | None:
    """By its module, since TensorFlow comes under many names."""
    if not vulnerability.imports or importlib.util.find_spec(vulnerability.imports):
        return None
    return Finding(vulnerability, NOT_PRESENT, f"its module imports {vulnerability.imports}, which is not installed")


def has_code(vulnerability: Vulnerability) -> bool:
    """Reads the installed files, and imports none. If they cannot be read, the code counts as there."""
    spec = importlib.util.find_spec(vulnerability.package) if vulnerability.code else None
    if spec is None or spec.origin is None or not spec.origin.endswith(".py") or not os.path.isfile(spec.origin):
        return True
    folder = Path(spec.origin).parent
    try:
        return any(
            text.encode() in file.read_bytes()
            for pattern, text in vulnerability.code.items()
            for file in folder.glob(pattern)
        )
    except OSError:
        return True


def of_pins(versions: Mapping[str, str], unknown: Iterable[str]) -> list[Finding]:
    """With the default patches, and the files of the published wheels."""
    obstacle = functools.partial(_why_off, versions, gate.Settings({}, {}))
    unsure = {*unknown, *{"torch"} - versions.keys()}  # an image often brings torch, and the requirements omit it
    return [
        assess(
            each._replace(needs={name: span for name, span in each.needs.items() if name not in unsure}),
            versions,
            may_hold(each.wheels, versions[each.package]),
            obstacle,
        )
        for each in load_vulnerabilities()
        if each.concerns(versions)
    ]


def fields(vulnerability: Vulnerability) -> dict[str, Any]:
    names = ("id", "aliases", "package", "summary", "patches", "action")
    return {**{name: getattr(vulnerability, name) for name in names}, "affects": str(vulnerability.affects)}


def records(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """Worst first."""
    found = [{**fields(each.vulnerability), "state": each.state, "reason": each.reason} for each in findings]
    return sorted(found, key=lambda each: STATES.index(each["state"]))


def show(found: Sequence[Mapping[str, Any]], in_full: bool) -> None:
    if not found:
        return
    print("\nPublished vulnerabilities, in a process that has hfpatch on:\n")
    if in_full:
        rows = [(it["id"], it["package"], it["state"], f"{it['summary']} ({it['reason']})") for it in found]
        _output.print_table(("vulnerability", "package", "state", "what it is"), rows)
    else:
        by_state: dict[str, list[str]] = {}
        for each in found:
            by_state.setdefault(each["state"], []).append(each["id"])
        _output.print_table(("state", "vulnerabilities"), [(state, " ".join(ids)) for state, ids in by_state.items()])
    print()
    _output.print_text(f"`hfpatch explain ID` says what to do about one. {INCOMPLETE}")
