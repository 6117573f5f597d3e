"""`hfpatch run -- COMMAND...`: hfpatch in the command and in all its Python children."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
from typing import Any

import hfpatch
from hfpatch.catalog import written_for
from hfpatch.cli import _output
from hfpatch.runtime.settings import WRITTEN_FOR

_BOOTSTRAP = os.path.join(os.path.dirname(os.path.abspath(hfpatch.__file__)), "_bootstrap")


def register(commands: Any) -> None:
    summary = "run a command with hfpatch active in it and in all its Python children"
    parser = _output.add_command(commands, "run", main, summary, reports=False)
    parser.usage = "%(prog)s [--written-for PINS] -- COMMAND [ARGUMENT ...]"
    parser.add_argument(
        "--written-for", metavar="PINS", help="what the code was written for: transformers==4.31, or a date"
    )
    parser.add_argument("command", metavar="COMMAND", nargs=argparse.REMAINDER)


def is_active() -> bool:
    return _BOOTSTRAP in os.environ.get("PYTHONPATH", "").split(os.pathsep)


def _checked(text: str) -> str:
    try:
        written_for.parse(text)
    except ValueError as error:
        raise _output.CommandError(f"--written-for: {error}") from error
    return text


def main(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command or not command[0]:
        raise _output.CommandError("run needs a command, as in: hfpatch run -- python train.py")
    path = os.pathsep.join(filter(None, (_BOOTSTRAP, os.environ.get("PYTHONPATH"))))
    variables = {**os.environ, "PYTHONPATH": path}
    if options.written_for is not None:
        variables[WRITTEN_FOR] = _checked(options.written_for)
    try:
        if sys.platform == "win32":  # its exec returns to the shell at once
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            return subprocess.call(command, env=variables)
        # Becoming the command passes on signals, streams and the exit status. Python ignores these two.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        raise _output.CommandError(f"cannot run {command[0]}: {error.strerror}") from error
