"""`hfpatch bisect -- COMMAND...`: the patch that makes a command fail."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import signal
import sys
from typing import Any, NamedTuple, Sequence

from hfpatch.cli import _output, run
from hfpatch.project import user_text

_MOST_CULPRITS = 3
_FLAKY = "The command is flaky: with the same patches it has both passed and failed. So no patch can be named."


class _Run(NamedTuple):
    fails: bool
    error: str
    report: dict[str, Any]


class _Flaky(Exception):
    pass


def register(commands: Any) -> None:
    summary = "name the patch that makes a command fail"
    parser = _output.add_command(commands, "bisect", main, summary, reports=False)
    parser.usage = "%(prog)s [--timeout SECONDS] [--use WHAT] [--written-for PINS] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="a run that takes longer has failed")
    run.add_job_options(parser)


class _Job:
    def __init__(self, options: argparse.Namespace) -> None:
        command, self._variables = run.prepare(options)
        self._command, self._timeout = run.on_the_path(command), options.timeout
        self._seen: dict[frozenset[str] | None, bool] = {}
        self.runs = 0

    def run(self, off: Sequence[str] | None) -> _Run:
        """None is without hfpatch."""
        import subprocess
        import tempfile

        from hfpatch.cli import _job_report

        self.runs += 1
        disabled = " ".join([self._variables.get("HFPATCH_DISABLE", ""), *(off or ())]).strip()
        variables = {**self._variables, "HFPATCH": str(int(off is not None)), "HFPATCH_DISABLE": disabled}
        how = "without hfpatch" if off is None else f"with {len(off)} patches off" if off else "with hfpatch"
        print(f"hfpatch: run {self.runs}, {how}: ", end="", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(prefix="hfpatch-bisect-") as folder, tempfile.TemporaryFile() as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            child = _job_report.start(self._command, variables, folder, start_new_session=True, **streams)
            try:
                status: int | None = child.wait(self._timeout)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                with contextlib.suppress(ProcessLookupError):  # ranks that are left would be in the next run's way
                    child.kill() if sys.platform == "win32" else os.killpg(child.pid, signal.SIGKILL)
                child.wait()
            log.seek(max(0, log.seek(0, os.SEEK_END) - 2**16))
            found = _Run(status != 0, _error(log.read().decode(errors="replace"), status), _job_report.gather(folder))
        print("fails" if found.fails else "passes", file=sys.stderr)
        if self._seen.setdefault(None if off is None else frozenset(off), found.fails) != found.fails:
            raise _Flaky
        return found


def main(options: argparse.Namespace) -> int:
    if options.timeout is not None and not 0 < options.timeout < float("inf"):
        raise _output.CommandError("--timeout needs a number of seconds above 0")
    job = _Job(options)
    try:
        first = job.run([])
        if not first.fails:
            job.run([])
            print("The command passes with hfpatch, twice. There is nothing to look for.")
            return 0
        if (plain := job.run(None)).fails:
            job.run(None)
            job.run([])
            print("The command also fails without hfpatch, so a search would prove nothing.")
            _output.print_text(f"With hfpatch: {first.error}")
            _output.print_text(f"Without it: {plain.error}")
            print("To learn the cause, give its output to: hfpatch diagnose")
            return 0
        culprits = _culprits(job, first.report)
    except _Flaky:
        print(_FLAKY)
        return 1
    _conclude(culprits, first, job.runs)
    return 1


def _culprits(job: _Job, report: dict[str, Any]) -> list[str]:
    """Turning off all of these cures it. None, if it fails with every patch off."""
    fired = [each["id"] for each in report["patches"]]
    left = list(dict.fromkeys([*fired, *report["on"], *report["available"]]))
    found: list[str] = []
    while left and len(found) < _MOST_CULPRITS:
        # With the first `low` of them on it passes, and with the first `high` it fails. The likeliest come first.
        low, high = 0, len(left)
        middle = len(fired) if not found and 0 < len(fired) <= high // 2 else high // 2
        while high - low > 1:
            low, high = (low, middle) if job.run([*found, *left[middle:]]).fails else (middle, high)
            middle = (low + high) // 2
        if low == 0 and job.run([*found, *left]).fails:
            break
        earlier, culprit = list(found), left.pop(low)
        found.append(culprit)
        if not job.run(found).fails:
            job.run(found)  # each of these ends the search if it comes out otherwise than before
            job.run(earlier)
            return found
        job.run(found)
        job.run(None)
    for off in (None, None, [], [*found, *left]):
        job.run(off)
    return found if len(found) == _MOST_CULPRITS else []


def _conclude(culprits: list[str], failure: _Run, runs: int) -> None:
    import platform

    report = failure.report
    setting = (
        f"HFPATCH_DISABLE={','.join([*os.environ.get('HFPATCH_DISABLE', '').replace(',', ' ').split(), *culprits])}"
    )
    if not culprits:
        setting = "HFPATCH=0"
        print("The command fails only with hfpatch, and also with each of its patches off.")
    else:
        more = ", and there may be more" * (len(culprits) == _MOST_CULPRITS)
        print(f"The command fails because of {' and '.join(culprits)}{more}.")
    _output.print_text(f"To turn it off, set {setting}")
    if culprits:
        print(f"A patch may raise where the result would be wrong, so read this first: hfpatch explain {culprits[0]}")
    fired = {each["id"]: each["fired"] for each in report["patches"]}
    rows = [
        f"hfpatch {report['hfpatch']}, Python {report['python']}, {platform.system()} {platform.machine()}",
        ", ".join(f"{name} {version}" for name, version in report["releases"].items()),
        " ".join(f"{name}={value}" for name, value in report["settings"].items()),
        *(f"Patch: {each}, fired {fired.get(each, 0)} times" for each in culprits),
        f"Error: {failure.error}",
        f"It passes with {setting}. Found by hfpatch bisect in {runs} runs." if len(culprits) < _MOST_CULPRITS else "",
    ]
    print("\nFor a bug report:\n")
    print("\n".join(f"    {user_text.printable(row)}" for row in rows if row))


def _error(output: str, status: int | None) -> str:
    """The last exception that is not a launcher's, without tokens. People paste it in public."""
    if status is None:
        return "it did not end in time"
    errors = re.findall(r"\b[\w.]{0,80}(?:Error|Exception)(?:: .*|$)", output, re.MULTILINE)
    errors = [each for each in errors if not re.search("ChildFailedError|CalledProcessError", each)] or errors
    text = errors[-1] if errors else f"exit status {status}"
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("TOKEN|SECRET|PASSWORD|KEY", name):
            text = text.replace(value, f"${name}")
    return user_text.excerpt(re.sub(r"\b(hf_|sk-)[\w-]{20,}", r"\1...", text), 300)
