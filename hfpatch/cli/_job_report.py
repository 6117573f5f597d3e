"""Runs a command as a child, and gathers what its processes have noted. For `run --report` and `bisect`."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Mapping, Sequence

import hfpatch
from hfpatch.catalog.compiled import all_rows
from hfpatch.catalog.index import JUDGED
from hfpatch.catalog.versions import version_in_use
from hfpatch.cli._error import CommandError
from hfpatch.releases import entering
from hfpatch.runtime.recording import COUNT, FOLDERS, STACK

_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU")
_SECONDS_BETWEEN_DRAFTS = 1
_PR_SET_PDEATHSIG = 1


def start(command: Sequence[str], variables: Mapping[str, str], folder: str, **streams: Any) -> subprocess.Popen[bytes]:
    """The child dies with this process, as if it had become the command."""
    variables = {**variables, FOLDERS: os.pathsep.join(filter(None, (folder, variables.get(FOLDERS))))}
    try:
        if sys.platform == "win32":
            return subprocess.Popen(command, env=variables, **streams)
        # The shell tells the command its own id, and runs a script that has no #! line.
        through_a_shell = ["/bin/sh", "-c", f'{entering.COMMAND}=$$ exec "$@"', "hfpatch", *command]
        wants_shell = entering.COMMAND in variables or not _is_a_program(command[0])
        return subprocess.Popen(
            through_a_shell if wants_shell else command, env=variables, close_fds=False, preexec_fn=_tie(), **streams
        )
    except OSError as error:
        raise CommandError(f"cannot run {command[0]}: {error.strerror}") from error


def _is_a_program(file: str) -> bool:
    with contextlib.suppress(PermissionError), open(file, "rb") as opened:
        start = opened.read(80)
        return start.startswith(b"#!") or b"\0" in start
    return True


def _tie() -> Any:
    if sys.platform != "linux":
        return None
    import ctypes

    return functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)


def gather(folder: str) -> dict[str, Any]:
    stacks = [json.loads(each.read_bytes()) for each in sorted(Path(folder).glob(f"*{STACK}"))]
    fired: Counter[str] = Counter()
    processes: Counter[str] = Counter()
    for file in Path(folder).glob(f"*{COUNT}"):
        fired[file.name.split(".")[1]] += int.from_bytes(file.read_bytes(), sys.byteorder)
        processes[file.name.split(".")[1]] += 1
    kinds = Counter(json.dumps(each["releases"]) for each in stacks)
    releases = [json.loads(each) for each, _ in kinds.most_common()]
    entries = {row.entry.id: row.entry for row in all_rows()}
    states = {(name, state) for each in stacks for name, state in each["patches"].items()}
    return {
        "hfpatch": hfpatch.__version__,
        "python": stacks[0]["python"] if stacks else sys.version.split()[0],
        "releases": releases[0] if releases else {name: it for name in JUDGED if (it := version_in_use(name))},
        "other_releases": releases[1:],
        "settings": {
            name: it for name, it in sorted(os.environ.items()) if name.startswith("HFPATCH") and "CACHE" not in name
        },
        "patches": [
            {
                "id": name,
                "fired": count,
                "processes": processes[name],
                **({"kind": entries[name].kind, "summary": entries[name].readme.summary} if name in entries else {}),
            }
            for name, count in sorted(fired.items())
            if count
        ],
        **{
            key: sorted(name for name, each in states if each == state)
            for key, state in (("on", "waiting"), ("available", "available"), ("failed", "failed"))
        },
    }


def run(command: Sequence[str], variables: Mapping[str, str], path: str) -> int:
    """The report is kept up to date meanwhile, since this process may be killed along with the job."""
    is_a_stream = re.match(r"/dev/(std|fd/)|/proc/", path) or (os.path.exists(path) and not os.path.isfile(path))
    is_a_file = not is_a_stream
    with tempfile.TemporaryDirectory(prefix="hfpatch-report-") as folder:
        written = {**gather(folder), "exit_status": None}
        try:
            if is_a_file or os.path.isdir(path):
                _write(path, written, is_a_file)
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from error
        child = start(command, variables, folder)
        for number in (getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)):
            signal.signal(number, functools.partial(_pass_on, child))
        has_warned = False
        while child.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_BETWEEN_DRAFTS if is_a_file else None)
            try:
                if (report := {**gather(folder), "exit_status": child.returncode}) != written:
                    _write(path, report, is_a_file)
                    written = report
            except OSError as error:  # the job matters more
                if not has_warned or child.returncode is not None:
                    print(f"hfpatch: cannot write {path}: {error.strerror}", file=sys.stderr)
                has_warned = True
    if child.returncode < 0:
        if child.returncode != -signal.SIGKILL:
            signal.signal(-child.returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -child.returncode)
    return child.returncode


def _pass_on(child: subprocess.Popen[bytes], number: int, frame: object) -> None:
    if not (number in (signal.SIGINT, getattr(signal, "SIGQUIT", None)) and _has_the_keyboard()):
        child.send_signal(number)


def _has_the_keyboard() -> bool:
    """Then Ctrl-C has reached the child too."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _write(path: str, report: Mapping[str, Any], in_one_step: bool) -> None:
    target = os.path.realpath(path) if in_one_step else path
    draft = f"{target}.{os.getpid()}.tmp" if in_one_step else target
    with open(draft, "w" if in_one_step else "a", encoding="utf-8") as file:
        file.write(json.dumps(report, indent=2) + "\n")
    if in_one_step:
        os.replace(draft, target)
