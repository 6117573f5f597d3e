"""`hfpatch verify`: runs the probes here, without hfpatch and then with the user's settings."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from typing import Any

from hfpatch.catalog import gate
from hfpatch.catalog.entries import OLD_API, ON_REQUEST, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.runtime.settings import read_settings


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "verify", main, "show each bug here, and that hfpatch fixes it")
    parser.add_argument("ids", metavar="ID", nargs="*", help="default: all that this stack needs")


def main(options: argparse.Namespace) -> int:
    from hfpatch.cli.verify.launch import run_without_and_with

    matrix, versions = load_matrix(), _output.versions()
    needed = [each for each in matrix.patches if gate.affected(each, versions, matrix.oldest).state != "not-needed"]
    entries = _output.entries_named(options.ids, matrix.patches) or needed
    problems = [*matrix.broken.values(), *read_settings().mistakes]
    pairs = run_without_and_with(entries, needed, _show_progress)
    findings = [judge(entry, *pair) for entry, pair in zip(entries, pairs)]
    stopped = [each["detail"] for each in findings if each["result"] == "cannot-run"]
    if stopped and len(stopped) == len(findings):
        [(commonest, _)] = Counter(stopped).most_common(1)
        problems.append(f"nothing was verified, since {_could_not_run(stopped, findings)}: {commonest}")
    else:
        lacking = {patched.unimportable: patched for _, patched in pairs if patched.unimportable}
        problems += [
            f"{name} cannot be imported, and the probes need it: {outcome}" for name, outcome in lacking.items()
        ]
    if options.json:
        report = {"versions": versions, "problems": problems, "patches": findings}
        _output.print_json(report)
    else:
        _print(findings)
    for problem in problems:
        print(f"hfpatch: {problem}", file=sys.stderr)
    if 0 < len(stopped) < len(findings):
        print(f"hfpatch: {_could_not_run(stopped, findings)}, so those bugs are not verified", file=sys.stderr)
    return int(bool(problems) or any(finding["needs_action"] for finding in findings))


def judge(entry: Entry, unpatched: Outcome, patched: Outcome) -> dict[str, Any]:
    before, after = unpatched.verdict(entry.readme.errors), patched.verdict(entry.readme.errors)
    if after == "right":
        result, detail = ("absent", "") if before == "right" else ("cured", f"without it: {unpatched}")
    elif before == "right":
        result, detail = "broken", f"right without hfpatch, but with it: {patched}"
    elif "bug" in (before, after):
        result, detail = "remains", f"the patch is {patched.state or 'not loaded'}: {patched}"
    else:
        result, detail = "cannot-run", str(patched)
    if result == "cured" and before == "cannot-run":  # another fault hid this one, so nothing shows that it was there
        result, detail = "cannot-run", f"right with hfpatch, but without it: {unpatched}"
    left_off = entry.kind in ON_REQUEST and patched.state in ("available", "disabled")
    if result == "remains" and left_off:
        switch = (
            "HFPATCH_WRITTEN_FOR lies before the removal" if entry.kind == OLD_API else f"HFPATCH_ENABLE={entry.id}"
        )
        result, detail = "available", f"off unless {switch}"
    return {
        "id": entry.id,
        "kind": entry.kind,
        "state": patched.state,
        "present": {"bug": True, "right": False}.get(before),
        "result": result,
        "needs_action": result in ("remains", "broken"),
        "detail": detail,
    }


def _could_not_run(stopped: list[str], findings: list[dict[str, Any]]) -> str:
    return f"{len(stopped)} of {len(findings)} probe{'s' if len(findings) > 1 else ''} could not run"


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[KRunning probes: {done} of {total}" if done < total else "\r\033[K", end="", file=sys.stderr)
    else:
        print(f"Running probes: {done} of {total}", file=sys.stderr)
    sys.stderr.flush()


def _print(findings: list[dict[str, Any]]) -> None:
    print(_output.describe_stack())
    if not findings:
        print("No known bug concerns this environment.")
        return
    present = {True: "yes", False: "no", None: "unknown"}
    rows = [(each["id"], present[each["present"]], each["result"], each["detail"]) for each in findings]
    print()
    _output.print_table(("id", "bug present", "with hfpatch", "detail"), rows)
    counts = Counter(each["result"] for each in findings)
    print("\n" + ", ".join(f"{count} {result}" for result, count in counts.most_common()))
