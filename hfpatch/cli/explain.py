"""`hfpatch explain ID`: one bug."""

from __future__ import annotations

import argparse
from typing import Any

import hfpatch
from hfpatch import _matrix, _table
from hfpatch._matrix import ADVISORY, Entry
from hfpatch.cli import _output

_LABEL = 12


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "explain", main, "describe one bug and its patch")
    parser.add_argument("id", metavar="ID", help="as `hfpatch list` shows it")


def main(options: argparse.Namespace) -> int:
    matrix = _matrix.load()
    entries = _output.entries_named([options.id], (*matrix.patches, *matrix.advisories))
    if len(entries) != 1:
        raise _output.CommandError("explain takes one id")
    [entry] = entries
    here: dict[str, Any] = next((record for record in hfpatch.status() if record.id == entry.id), {})
    if options.json:
        fields = {**_output.entry_fields(entry), **here, "switches": _switches(entry)}
        _output.print_json({"patches": [], "advisories": [], "patches" if here else "advisories": [fields]})
        return 0
    sections = {
        "Symptom": [entry.summary],
        "Errors": entry.errors,
        "Affects": [entry.required],
        "Fixed in": [" or ".join(entry.fixed_in) or "no release"],
        "Upstream": entry.upstream,
        "The patch" if here else "What to do": [entry.remedy],
        "Here": [f"{here['state']}: {here['reason']}"] if here else [],
        **{label: [setting] for label, setting in _switches(entry).items()},
    }
    print(f"{entry.id} ({entry.kind})\n")
    width = _output.width()
    for label, texts in sections.items():
        lines = [line for text in texts for line in (_table.wrap(text, width - _LABEL) if width else [text])]
        for position, line in enumerate(lines):
            print(f"{'' if position else label:<{_LABEL}}{line}")
    return 0


def _switches(entry: Entry) -> dict[str, str]:
    if entry.kind == ADVISORY:
        return {}
    on = {"Turn on": f"HFPATCH_ENABLE={entry.id}"} if entry.kind == "opt-in" else {}
    return {**on, "Turn off": f"HFPATCH_DISABLE={entry.id}"}
