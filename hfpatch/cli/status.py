"""`hfpatch status`: what a script would get in this environment."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections import Counter
from typing import Any, Iterator

import hfpatch
from hfpatch import _watcher as watcher
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output, _vulnerabilities, install, run
from hfpatch.cli._output import Part
from hfpatch.project.user_text import some
from hfpatch.releases import cache, entering
from hfpatch.runtime.settings import read_settings
from hfpatch.runtime.status import Status
from hfpatch.runtime.vulnerabilities import installed

_FEW = 12  # patches, which are named


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "status", main, "show which patches this environment gets, and why")
    parser.add_argument("--all", action="store_true", help="list every patch and vulnerability")


def main(options: argparse.Namespace) -> int:
    records, settings = hfpatch.status(), read_settings()
    source = None if settings.off else _activation_source()
    advisories = [{**_output.entry_fields(each), **_output.advisory_state(each)} for each in load_matrix().advisories]
    present = [each for each in advisories if each["state"] == "present"]
    vulnerabilities = _vulnerabilities.records(installed())
    used = cache.record(entering.folder) if entering.folder else None
    if options.json:
        auto_activation = {"on": source is not None, "by": source}
        _output.print_json(
            {
                "versions": _output.versions(),
                "auto_activation": auto_activation,
                "use": used and {"folder": entering.folder, **{key: used[key] for key in ("day", "releases", "notes")}},
                "problems": settings.mistakes,
                "patches": records,
                "advisories": advisories,
                "vulnerabilities": vulnerabilities,
            }
        )
    else:
        how_to = settings.off or "use `import hfpatch`, `hfpatch run` or `hfpatch install`"
        start = [
            Part([f"hfpatch {hfpatch.__version__} on {_output.describe_stack()}"]),
            Part([f"With --use, from {entering.folder}:"] if used else []),
            Part([f"  {each}" for each in used["notes"]] if used else [], 3, "  And {} more."),
            Part([f"Auto-activation: {f'on, by {source}' if source else f'off ({how_to})'}", ""]),
        ]
        if options.all:
            _output.print_fitted(start, most=None)
            _show_all(records, present)
            _vulnerabilities.show(vulnerabilities)
        else:
            _output.print_fitted([*start, *_summary(records, present, vulnerabilities)])
        for mistake in settings.mistakes:
            print(f"hfpatch: {mistake}", file=sys.stderr)
    to_pin = any(each["pin"] and each["id"] not in settings.disable for each in present)
    return int(bool(settings.mistakes) or to_pin or any(record.state == "failed" for record in records))


def _summary(records: Status, present: list[dict[str, Any]], holes: list[dict[str, Any]]) -> Iterator[Part]:
    on = Counter(each.kind for each in records if each.state in ("waiting", "applied"))
    kinds = ", ".join(f"{count} {kind}" for kind, count in on.most_common())
    yield Part([f"A script here gets {sum(on.values())} patches: {kinds}." if on else "A script here gets no patch."])
    if 0 < sum(on.values()) <= _FEW:
        yield Part([", ".join(each.id for each in records if each.state in ("waiting", "applied"))], 2)
    for states, rank in ((("failed", "displaced"), 1), (("disabled",), 3)):
        by_reason: dict[str, list[str]] = {}
        for each in (record for record in records if record.state in states):
            by_reason.setdefault(f"{each.state} ({each.reason.partition('; affects')[0]})", []).append(each.id)
        yield Part([f"- {some(ids, 3)}: {reason}" for reason, ids in by_reason.items()], rank, "- And {} more.")
    to_pin = [each for each in present if each["pin"]]
    pins = (f"pip install {shlex.join(each['pin'].split())}" for each in to_pin)
    yield Part([f"No patch: {it['summary']} ({it['id']}) Type: {pin}" for it, pin in zip(to_pin, pins)], 1)
    off = Counter(each.kind for each in records if each.state == "available")
    ways = {"opt-in": "HFPATCH_ENABLE=ID", "old-api": "HFPATCH_WRITTEN_FOR"}
    yield Part(
        [f"{count} {kind} patches are off without {ways.get(kind, 'a setting')}." for kind, count in off.items()]
    )
    left_open = _vulnerabilities.count_open([each["state"] for each in holes])
    yield Part([f"Of {len(holes)} published vulnerabilities, {left_open} stay open in part or in full."] * bool(holes))
    yield Part(
        [f"Faults with no patch and no fixed release: {len(present) - len(to_pin)}."] * (len(present) > len(to_pin))
    )
    yield Part(["", "`hfpatch status --all` lists them all, and `hfpatch explain ID` describes one."])


def _show_all(records: Status, present: list[dict[str, Any]]) -> None:
    fields = ("id", "kind", "state", "reason")
    needed_first = sorted(records, key=lambda record: record.state == "not-needed")
    _output.print_table(fields, [[record[field] for field in fields] for record in needed_first])
    if present:
        print("\nFaults of this stack that have no patch:\n")
        rows = [(each["id"], each["pin"] or "none", each["summary"]) for each in present]
        _output.print_table(("advisory", "pin that fixes it", "fault"), rows)


def _activation_source() -> str | None:
    if not watcher.at_startup:
        return None
    if install.is_ours(install.path_file()):
        return str(install.path_file())
    return "hfpatch run" if run.is_active() else "a sitecustomize or .pth file"
