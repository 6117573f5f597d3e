"""What `hfpatch check` prints: the verdict, what to type, and then what changes results."""

from __future__ import annotations

import shlex
from typing import Any, Sequence

from hfpatch.catalog.entries import ADVISORY
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output, _vulnerabilities
from hfpatch.project import user_text

# Worst first.
SECTIONS = {
    "no-patch": "No patch: change a pin",
    "security": "Security holes that hfpatch closes by default",
    "wrong-result": "Silent wrong results that hfpatch fixes by default",
    "crash": "Crashes that hfpatch fixes by default",
    "opt-in": "Fixed only with HFPATCH_ENABLE=ID, since the fix moves numbers",
    "old-api": "Removed APIs that HFPATCH_WRITTEN_FOR brings back",
    "unfixed": "No patch, and no release fixes them",
}
_USE = "hfpatch run --use"
_ALWAYS_SHOWN = ("no-patch", "wrong-result")
_VERDICTS = {
    (True, True): "This stack starts, with or without hfpatch: nothing known stops it.",
    (False, True): "This stack starts with hfpatch, and not without it.",
    (False, False): "This stack will not start, with or without hfpatch.",
}


def run_command(opt_ins: Sequence[str], written_for: str) -> str:
    variables = {"HFPATCH_WRITTEN_FOR": written_for, "HFPATCH_ENABLE": ",".join(opt_ins)}
    settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if value]
    return " ".join([*settings, "hfpatch run -- python YOUR_SCRIPT.py"])


def use_command(what: Sequence[str]) -> str:
    return f"{_USE} {' --use '.join(map(shlex.quote, what))} -- python YOUR_SCRIPT.py"


def to_type(verdict: dict[str, Any], arguments: Sequence[str], written_for: str) -> list[str]:
    """`arguments` are those that `lock` is to get."""
    opt_ins = [each["enable"] for each in verdict["obstacles"] if each["enable"]]
    run = run_command(opt_ins, written_for)
    if verdict["starts_with_hfpatch"]:
        return [run]
    return [f"hfpatch lock {shlex.join(arguments)} -o locked.txt", "pip install -r locked.txt", run]


def show(report: dict[str, Any], everything: bool) -> None:
    verdict, say = report["verdict"], _output.print_text
    if verdict["obstacles"] or any(library in report["packages"] for library in load_matrix().patched):
        _show_verdict(verdict)
        _show_packages(report)
        _show_later_removals(report)
        _show_bugs(report, everything)
        _vulnerabilities.show(report["vulnerabilities"], everything)
    else:
        so = "is named there" if report["unknown_packages"] else "is there, so no known bug applies"
        say(f"{', '.join(report['files'])}: none of the patched libraries {so}.")
    for note in report["notes"]:
        print()
        say(note)


def _show_verdict(verdict: dict[str, Any]) -> None:
    starts = verdict["starts_without_hfpatch"], verdict["starts_with_hfpatch"]
    is_plain = not verdict["cautions"] or starts != (True, True)
    _output.print_text(_VERDICTS[starts] if is_plain else "This stack starts, with or without hfpatch, except that:")
    for each in verdict["obstacles"]:
        _output.print_text(f"- {each['text']}" + (each["id"] and f" ({each['id']})"))
    for caution in verdict["cautions"]:
        _output.print_text(f"- {caution}")
    print("\nType:\n")
    for command in verdict["commands"]:
        print(f"    {user_text.printable(command)}")
        if command.startswith(_USE):
            other = "if newer code must share the process" if starts[1] else "for a new environment"
            print(f"\nOr, {other}:\n")
    pins = dict.fromkeys(pin for each in verdict["obstacles"] for pin in each["pins"])
    if pins:
        print()
        _output.print_text(f"Or, in place of the lock, put these into the requirements: {' '.join(pins)}")


def _show_packages(report: dict[str, Any]) -> None:
    packages, matrix = report["packages"], load_matrix()
    print()
    _output.print_text(
        f"{', '.join(report['files'])}, on Python {report['python']['version']} ({report['python']['why']})"
    )
    print()
    rows = [
        (name, each["version"] or "unknown", user_text.printable(("assumed: " * each["assumed"]) + each["why"]))
        for name, each in packages.items()
        if name in matrix.judged
    ]
    _output.print_table(("package", "release", "from"), rows)
    if any(each["assumed"] for each in packages.values()):
        print()
        _output.print_text(
            f"Assumed is what a fresh install would take, of the releases up to {report['releases_as_of']}. "
            "For what is installed, run: pip list | hfpatch check"
        )


def _show_later_removals(report: dict[str, Any]) -> None:
    """Those of this stack are among the obstacles."""
    later = [each for each in report["removed_apis"] if not each["gone_here"]]
    if not later:
        return
    print("\nAPIs that the code uses, and that later releases remove\n")
    rows = [
        (each["name"], user_text.printable(each["where"]), f"{each['library']} {each['removed_in']}", _outlook(each))
        for each in later
    ]
    _output.print_table(("name", "used in", "removed in", "with hfpatch"), rows)
    if report["written_for"]:
        print()
        _output.print_text(f"To run it on those releases, set HFPATCH_WRITTEN_FOR={report['written_for']}")


def _outlook(use: dict[str, Any]) -> str:
    return "needs HFPATCH_WRITTEN_FOR" if use["needs_written_for"] else "works" if use["patch"] else "still gone"


def _show_bugs(report: dict[str, Any], everything: bool) -> None:
    named = {each["id"] for each in report["verdict"]["obstacles"]}
    findings = [each for each in (*report["advisories"], *report["patches"]) if everything or each["id"] not in named]
    for problem in report["problems"]:
        if not any(problem in each["text"] for each in report["verdict"]["obstacles"]):
            print()
            _output.print_text(f"These releases do not go together: {problem}.")
    for section, title in SECTIONS.items():
        found = [each for each in findings if each["section"] == section]
        if found and (everything or section in _ALWAYS_SHOWN):
            print(f"\n{title}\n")
            _output.print_table(("id", "bug"), [(each["id"], _describe(each)) for each in found])
    hidden = sum(each["section"] not in _ALWAYS_SHOWN for each in findings)
    if hidden and not everything:
        print(f"\nAdd --all for {hidden} more: crashes of single features, opt-in patches, and faults with no fix.")


def _describe(finding: dict[str, Any]) -> str:
    if finding["section"] != "no-patch":
        return finding["summary"] + (finding["pin"] and f" Or pin {finding['pin']}")
    return f"{finding['summary']} " + (
        f"Pin {finding['pin']}" if finding["kind"] == ADVISORY else f"Not patched: {finding['reason']}."
    )
