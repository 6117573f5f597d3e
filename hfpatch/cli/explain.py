"""`hfpatch explain ID`: one bug."""

from __future__ import annotations

import argparse
import re
from typing import Any

import hfpatch
from hfpatch.catalog.diagnosis import fixes
from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.index.shared_functions import SHARED
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.vulnerabilities import first_to_install, load_vulnerabilities
from hfpatch.cli import _output, explain_vulnerability
from hfpatch.runtime import table

_INDENT = "  "
_BLOCK = re.compile(r"^```(?s:.*?)^```|^.+(?:\n.+)*", re.MULTILINE)  # code, or the lines up to an empty one
_PICTURE = re.compile(r"^!\[.*", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]+)\]\([^)]+\)")
_BOLD = re.compile(r"(?<!`)\*\*(.+?)\*\*")


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "explain", main, "describe one bug and its patch")
    parser.add_argument("id", metavar="ID", help="as `hfpatch list` shows it, or a CVE, GHSA or PYSEC id")


def main(options: argparse.Namespace) -> int:
    if explain_vulnerability.takes(options.id):
        return explain_vulnerability.main(options)
    matrix = load_matrix()
    entries = _output.entries_named([options.id], (*matrix.patches, *matrix.advisories))
    if len(entries) != 1:
        raise _output.CommandError("explain takes one id")
    [entry] = entries
    is_patch = entry.kind != ADVISORY
    records = {each.id: each for each in hfpatch.status()}
    here = records[entry.id] if is_patch else _output.advisory_state(entry)
    beside = _others_on_its_functions(entry.id, [name for name, each in records.items() if each.state != "not-needed"])
    readme = entry.readme
    if options.json:
        prose = {name: getattr(readme, name) for name in ("title", "example", "details", "limits")}
        fields = {**_output.entry_fields(entry), **prose, **here, "beside": beside, "switches": _switches(entry)}
        _output.print_json({"patches": [], "advisories": [], "patches" if is_patch else "advisories": [fields]})
        return 0
    _output.print_text(readme.title)
    print(f"{entry.id} ({entry.kind})\n")
    _output.print_text(readme.summary)
    _print_prose("What you see", readme.example)
    _print_prose("What hfpatch does" if is_patch else "What to do", f"{readme.remedy}\n\n{readme.details}")
    _print_prose("Limits", readme.limits)
    print()
    fixed_in = [f"{name} {first_to_install(name, version)}" for name, version in map(str.split, entry.fixed_in)]
    facts = {
        "Errors": readme.errors,
        "Affects": [entry.required],
        "Fixed in": [" or ".join(fixed_in) or "no release"],
        "Patched": [f"since hfpatch {matrix.since[entry.id]}"] if entry.id in matrix.since else [],
        "Published": [each.id for each in load_vulnerabilities() if entry.id in each.patches],
        "Upstream": readme.upstream,
        "Pin": [entry.pin] if entry.pin else [],
        "Here": [f"{here['state']}: {here['reason']}"],
        "Beside": [f"{', '.join(others)} on {name.partition(':')[2]}" for name, others in beside.items()],
        **{label: [setting] for label, setting in _switches(entry).items()},
    }
    _output.print_sections(facts)
    return 0


def _others_on_its_functions(patch_id: str, needed: list[str]) -> dict[str, list[str]]:
    """Those that this stack needs or, if it does not need this patch, all of them."""
    shared = {name: ids for name, ids in SHARED.items() if patch_id in ids}
    others = {
        name: [each for each in ids if each != patch_id and (each in needed or patch_id not in needed)]
        for name, ids in shared.items()
    }
    return {name: ids for name, ids in others.items() if ids}


def _print_prose(heading: str, markdown: str) -> None:
    if markdown:
        print(f"\n{heading}")
        print("\n\n".join("\n".join(_lines(block)) for block in _BLOCK.findall(_PICTURE.sub("", markdown))))


def _lines(block: str) -> list[str]:
    """Code and tables stay as they are. Text fills the terminal, and in a pipe each paragraph or item is one line."""
    if block.startswith("```"):
        return [f"{_INDENT * 2}{line}".rstrip() for line in block.splitlines()[1:-1]]
    if block.startswith("|"):
        header, _, *rows = ([cell.strip() for cell in _plain(row).split("|")[1:-1]] for row in block.splitlines())
        return [_INDENT + line for line in table.render(header, rows, _room(_INDENT)).splitlines()]
    if block.startswith("- "):
        return [line for item in block[2:].split("\n- ") for line in _wrapped(item, f"{_INDENT}- ")]
    return _wrapped(block, _INDENT)


def _wrapped(markdown: str, start: str) -> list[str]:
    text, room = _plain(markdown), _room(start)
    lines = table.wrap(text, room) if room else [text]
    return [(" " * len(start) if number else start) + line for number, line in enumerate(lines)]


def _room(start: str) -> int | None:
    columns = _output.width()
    return columns and columns - len(start)


def _plain(markdown: str) -> str:
    return _BOLD.sub(r"\1", _LINK.sub(r"\1", " ".join(markdown.split())))


def _switches(entry: Entry) -> dict[str, str]:
    if entry.kind == ADVISORY:
        return {"Silence": f"HFPATCH_DISABLE={entry.id}"} if entry.pin else {}
    on = {"Turn on": f"HFPATCH_ENABLE={entry.id}"} if entry.kind == "opt-in" else {}
    if entry.kind == OLD_API:
        on = {"Turn on": fixes.SHARING}
    return {**on, "Turn off": f"HFPATCH_DISABLE={entry.id}"}
