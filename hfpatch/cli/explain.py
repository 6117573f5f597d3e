"""`hfpatch explain ID`: one bug."""

from __future__ import annotations

import argparse
from typing import Any

import hfpatch
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "explain", main, "describe one bug and its patch")
    parser.add_argument("id", metavar="ID", help="as `hfpatch list` shows it")


def main(options: argparse.Namespace) -> int:
    matrix = load_matrix()
    entries = _output.entries_named([options.id], (*matrix.patches, *matrix.advisories))
    if len(entries) != 1:
        raise _output.CommandError("explain takes one id")
    [entry] = entries
    is_patch = entry.kind != ADVISORY
    here = next(each for each in hfpatch.status() if each.id == entry.id) if is_patch else _output.advisory_state(entry)
    if options.json:
        fields = {**_output.entry_fields(entry), **here, "switches": _switches(entry)}
        _output.print_json({"patches": [], "advisories": [], "patches" if is_patch else "advisories": [fields]})
        return 0
    sections = {
        "Symptom": [entry.readme.summary],
        "Errors": entry.readme.errors,
        "Affects": [entry.required],
        "Fixed in": [" or ".join(entry.fixed_in) or "no release"],
        "Upstream": entry.readme.upstream,
        "The patch" if is_patch else "What to do": [entry.readme.remedy],
        "Pin": [entry.pin] if entry.pin else [],
        "Here": [f"{here['state']}: {here['reason']}"],
        **{label: [setting] for label, setting in _switches(entry).items()},
    }
    print(f"{entry.id} ({entry.kind})\n")
    _output.print_sections(sections)
    return 0


def _switches(entry: Entry) -> dict[str, str]:
    if entry.kind == ADVISORY:
        return {"Silence": f"HFPATCH_DISABLE={entry.id}"} if entry.pin else {}
    on = {"Turn on": f"HFPATCH_ENABLE={entry.id}"} if entry.kind == "opt-in" else {}
    return {**on, "Turn off": f"HFPATCH_DISABLE={entry.id}"}
