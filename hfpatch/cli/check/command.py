"""`hfpatch check FILE...`: the known bugs that a project's pins bring."""

from __future__ import annotations

import argparse
import re
import sys
from typing import TYPE_CHECKING, Any

from hfpatch.catalog import gate
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import releases_as_of
from hfpatch.cli import _output, _text

if TYPE_CHECKING:
    from hfpatch.cli.check.resolve import Stack

# Worst first.
_SECTIONS = {
    "no-patch": "No patch: change a pin",
    "wrong-result": "Silent wrong results that hfpatch fixes by default",
    "crash": "Crashes that hfpatch fixes by default",
    "opt-in": "Fixed only with HFPATCH_ENABLE=ID, since the fix moves numbers",
    "unfixed": "No patch, and no release fixes them",
}


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "check", main, "list the known bugs that a project's pins bring")
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="a file of pins, a project's folder, or - (the default)"
    )
    parser.add_argument("--python", type=_python, metavar="3.X", help="the Python that the project is installed on")
    parser.add_argument("--extra", action="append", default=[], metavar="NAME", help="also judge this optional group")


def _python(text: str) -> str:
    match = re.fullmatch(r"(3\.\d{1,2})(\.\d+)?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{_text.excerpt(text)!r} is not a Python version such as 3.10")
    return match[1]


def main(options: argparse.Namespace) -> int:
    from hfpatch.cli.check import files, resolve

    if not options.files and sys.stdin is not None and sys.stdin.isatty():
        raise _output.CommandError("check needs a file or a folder, or input as in: pip freeze | hfpatch check")
    reading = files.read(options.files or [_text.STANDARD_INPUT], options.extra)
    python, why = (options.python, "from --python") if options.python else resolve.python_for(reading)
    stack = resolve.resolve(reading, python)
    report = {
        "files": reading.files,
        "python": {"version": python, "why": why},
        "releases_as_of": releases_as_of(),
        "packages": {name: each._asdict() for name, each in stack.choices.items()},
        "notes": [*dict.fromkeys(reading.notes), *resolve.from_source(stack)],
        "problems": resolve.unmet(stack),
        **_findings(stack),
    }
    _output.print_json(report) if options.json else _print(report)
    findings = (*report["patches"], *report["advisories"])
    return int(bool(report["problems"]) or any(each["section"] == "no-patch" for each in findings))


def _findings(stack: Stack) -> dict[str, Any]:
    from hfpatch.cli.check import advice

    matrix = load_matrix()
    unknown = {name: None for name, each in stack.choices.items() if each.version is None}
    found, undecided = [], []
    for entry in (*matrix.patches, *matrix.advisories):
        state, reason = gate.affected(entry, stack.versions, matrix.oldest)
        if state != "not-needed":
            change = advice.smallest_change(stack, entry)
            fields = {"section": _section(entry, state), "reason": reason, "pin": change.pin if change else ""}
            found.append({**_output.entry_fields(entry), **fields})
        elif gate.possible(entry, {**{name: [each] for name, each in stack.versions.items()}, **unknown}, absent=False):
            undecided.append(entry.id)
    found.sort(key=lambda each: list(_SECTIONS).index(each["section"]))
    return {
        "patches": [each for each in found if each["kind"] != ADVISORY],
        "advisories": [each for each in found if each["kind"] == ADVISORY],
        "undecided": undecided,
    }


def _section(entry: Entry, state: str) -> str:
    if entry.kind == ADVISORY:
        return "no-patch" if entry.pin else "unfixed"
    return "no-patch" if state == "failed" else entry.kind


def _print(report: dict[str, Any]) -> None:
    packages, say = report["packages"], _output.print_text
    if not any(library in packages for library in load_matrix().patched):
        say(f"{', '.join(report['files'])}: none of the patched libraries is there, so no known bug applies.")
    else:
        say(f"{', '.join(report['files'])}, on Python {report['python']['version']} ({report['python']['why']})")
        print()
        rows = [
            (
                name,
                each["version"] or "unknown",
                _text.printable(f"assumed: {each['why']}" if each["assumed"] else each["why"]),
            )
            for name, each in packages.items()
            if name in load_matrix().judged
        ]
        _output.print_table(("package", "release", "from"), rows)
        if any(each["assumed"] for each in packages.values()):
            print()
            say(f"Assumed is what a fresh install would take, of the releases up to {report['releases_as_of']}.")
    for problem in report["problems"]:
        print()
        say(f"These releases do not go together: {problem}.")
    for section, title in _SECTIONS.items():
        found = [each for each in (*report["advisories"], *report["patches"]) if each["section"] == section]
        if found:
            print(f"\n{title}\n")
            _output.print_table(("id", "bug"), [(each["id"], _describe(each)) for each in found])
    notes = list(report["notes"])
    if report["undecided"]:
        unknown = " and ".join(name for name, each in packages.items() if each["version"] is None)
        notes.append(
            f"The version of {unknown} cannot be known from this, so {len(report['undecided'])} bugs are not judged. "
            "Where it is installed, run: pip list | hfpatch check"
        )
    for note in notes:
        print()
        say(note)


def _describe(finding: dict[str, Any]) -> str:
    if finding["section"] != "no-patch":
        return finding["summary"] + (finding["pin"] and f" Or pin {finding['pin']}")
    return f"{finding['summary']} " + (
        f"Pin {finding['pin']}" if finding["kind"] == ADVISORY else f"Not patched: {finding['reason']}."
    )
