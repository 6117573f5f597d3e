"""The published vulnerabilities of this environment or of a project's pins, as the commands report them."""

from __future__ import annotations

import functools
from typing import Any, Iterable, Mapping, Sequence

from hfpatch.catalog import gate
from hfpatch.catalog.vulnerabilities import (
    STATES,
    Finding,
    Vulnerability,
    assess,
    load_vulnerabilities,
    may_hold,
)
from hfpatch.cli import _output
from hfpatch.runtime.vulnerabilities import why_off_with

INCOMPLETE = "hfpatch does not know of every vulnerability: run a scanner too."


def of_pins(versions: Mapping[str, str], unknown: Iterable[str]) -> list[Finding]:
    """With the default patches, and the files of the published wheels."""
    obstacle = functools.partial(why_off_with, versions, gate.Settings({}, {}))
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


def count_open(states: Sequence[str]) -> int:
    return sum(each in ("open", "partly-patched") for each in states)


def show(found: Sequence[Mapping[str, Any]]) -> None:
    if not found:
        return
    print("\nPublished vulnerabilities, in a process that has hfpatch on:\n")
    rows = [(it["id"], it["package"], it["state"], f"{it['summary']} ({it['reason']})") for it in found]
    _output.print_table(("vulnerability", "package", "state", "what it is"), rows)
    print()
    _output.print_text(f"`hfpatch explain ID` says what to do about one. {INCOMPLETE}")
