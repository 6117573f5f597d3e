"""`hfpatch check FILE...`: whether a project starts, and the known bugs that its pins bring."""

from __future__ import annotations

import argparse
import os
import re
import sys
from typing import TYPE_CHECKING, Any

from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import ADVISORY, OLD_API, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases, releases_as_of
from hfpatch.cli import _output, _vulnerabilities
from hfpatch.cli.check import report
from hfpatch.project import user_text

if TYPE_CHECKING:
    from hfpatch.project.model import Reading
    from hfpatch.project.resolve import Stack


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "check", main, "say whether a project starts, and which known bugs it has")
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="a file of pins, a project's folder, a script, or - (the default)"
    )
    add_project_options(parser)
    parser.add_argument("--all", action="store_true", help="also list the crashes and the opt-in patches")


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", type=_python, metavar="3.X", help="the Python that the project is installed on")
    parser.add_argument("--extra", action="append", default=[], metavar="NAME", help="also take this optional group")


def _python(text: str) -> str:
    match = re.fullmatch(r"(3\.\d{1,2})(\.\d+)?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{user_text.excerpt(text)!r} is not a Python version such as 3.10")
    return match[1]


def main(options: argparse.Namespace) -> int:
    from hfpatch.cli.check import verdict
    from hfpatch.project import code, files, old_code, resolve

    if not options.files and sys.stdin is not None and sys.stdin.isatty():
        raise _output.CommandError("check needs a file or a folder, or input as in: pip freeze | hfpatch check")
    reading = files.read(options.files or [user_text.STANDARD_INPUT], options.extra)
    python, why = (options.python, "from --python") if options.python else resolve.python_for(reading)
    stack = resolve.resolve(reading, python)
    project = code.Code(reading.folders, reading.files, reading.scripts)
    used = verdict.used_by_the_code(stack, project)
    lacking = list(verdict.undeclared(stack, reading, project))
    old_uses = old_code.find(stack, project, float("inf") if options.all else verdict.MOST_BYTES)
    own = old_code.own_time(old_uses, reading)
    obstacles = verdict.obstacles(stack, lacking, used, old_uses)
    answer: dict[str, Any] = {
        "starts_without_hfpatch": not obstacles,
        "starts_with_hfpatch": all(each.patched for each in obstacles),
        "obstacles": [each._asdict() for each in obstacles],
        "cautions": verdict.cautions(stack, reading, lacking, used),
    }
    for_lock = [*(options.files or ["requirements.txt"]), *(f"--extra={each}" for each in options.extra)]
    for_lock += [f"--python={python}"] * bool(options.python)
    findings = _findings(stack, used, options.json or options.all)
    unknown = [] if reading.complete else _unknown_packages(reading)
    notes = [
        *own.notes,
        *reading.notes,
        *project.notes,
        *resolve.from_source(stack),
        *_limits(stack, findings, unknown),
    ]
    needs_it = any(each.is_gone and each.needs_written_for for each in old_uses)
    commands = report.to_type(answer, for_lock, own.written_for * needs_it)
    gone = {each.removal.library for each in old_uses if each.is_gone}
    if gone or not answer["starts_with_hfpatch"]:
        paths = [each for each in options.files if each != user_text.STANDARD_INPUT]
        pins = " ".join(f"{name}=={release}" for name, release in own.releases.items() if name in gone)
        commands.insert(0, report.use_command((paths or [os.curdir]) if own.is_found_by_use else [pins]))
    found = {
        "verdict": {**answer, "commands": commands},
        "removed_apis": [each.fields() for each in old_uses],
        "written_for": own.written_for,
        "files": reading.files,
        "python": {"version": python, "why": why},
        "releases_as_of": releases_as_of(),
        "packages": {name: each._asdict() for name, each in stack.choices.items()},
        "unknown_packages": unknown,
        "notes": list(dict.fromkeys(notes)),
        "problems": resolve.unmet(stack),
        **findings,
    }
    _output.print_json(found) if options.json else report.show(found, options.all)
    has_no_patch = any(each["section"] == "no-patch" for each in (*findings["patches"], *findings["advisories"]))
    return int(not answer["starts_with_hfpatch"] or bool(found["problems"]) or has_no_patch)


def _unknown_packages(reading: Reading) -> list[str]:
    named = (pin.name for pin in reading.pins if not pin.constraint and pin.name not in load_releases())
    return list(dict.fromkeys([*named, *(each.source for each in reading.unnamed)]))


def _findings(stack: Stack, used: dict[str, str], all_are_shown: bool) -> dict[str, Any]:
    from hfpatch.cli.check import advice

    matrix = load_matrix()
    unknown = {name: None for name, each in stack.choices.items() if each.version is None}
    versions = {name: each for name, each in stack.versions.items() if name not in _before_the_bugs(stack)}
    found, undecided = [], []
    for entry in (*matrix.patches, *matrix.advisories):
        if entry.id in matrix.uses and entry.id not in used:
            continue
        state, reason = gate.affected(entry, versions, matrix.oldest)
        if state != "not-needed":
            is_shown = all_are_shown or _section(entry, state) not in ("crash", OLD_API)
            pin = advice.pin_for(stack, entry) if is_shown else ""  # that takes many resolutions
            fields = {"section": _section(entry, state), "reason": reason, "pin": pin}
            found.append({**_output.entry_fields(entry), **fields})
        elif gate.possible(entry, {**{name: [each] for name, each in versions.items()}, **unknown}, absent=False):
            undecided.append(entry.id)
    found.sort(key=lambda each: list(report.SECTIONS).index(each["section"]))
    return {
        "patches": [each for each in found if each["kind"] != ADVISORY],
        "advisories": [each for each in found if each["kind"] == ADVISORY],
        "undecided": undecided,
        "vulnerabilities": _vulnerabilities.records(_vulnerabilities.of_pins(versions, unknown)),
    }


def _section(entry: Entry, state: str) -> str:
    if entry.kind == ADVISORY:
        return "no-patch" if entry.pin else "unfixed"
    return "no-patch" if state == "failed" else entry.kind


def _before_the_bugs(stack: Stack) -> list[str]:
    bounds = {name: row.bugs_from for name, row in load_matrix().libraries.items() if row.bugs_from}
    return [name for name, each in stack.versions.items() if Version(each) < Version(bounds.get(name, "0"))]


def _limits(stack: Stack, findings: dict[str, Any], unknown_packages: list[str]) -> list[str]:
    """What the answer does not cover."""
    notes = [
        f"{name} {stack.versions[name]} is older than all that hfpatch knows. It is not judged, and not patched."
        for name in _before_the_bugs(stack)
    ]
    if findings["undecided"]:
        unknown = " and ".join(name for name, each in stack.choices.items() if each.version is None)
        notes.append(
            f"The version of {unknown} cannot be known from this, so {len(findings['undecided'])} bugs are not judged. "
            "Where it is installed, run: pip list | hfpatch check"
        )
    if unknown_packages:
        some = ", ".join(unknown_packages[:3]) + (
            f" and {len(unknown_packages) - 3} more" * (len(unknown_packages) > 3)
        )
        notes.append(
            f"hfpatch does not know what {some} may bring in, or which releases they rule out. "
            "Install the project and run: pip freeze | hfpatch check"
        )
    return notes
