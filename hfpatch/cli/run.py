"""`hfpatch run -- COMMAND...`: hfpatch in the command and in all its Python children."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
from typing import Any

from hfpatch.cli._error import CommandError
from hfpatch.releases import entering
from hfpatch.releases.entering import BOOTSTRAP


def register(commands: Any) -> None:
    summary = "run a command with hfpatch active in it and in all its Python children"
    parser = commands.add_parser("run", help=summary, description=summary)
    parser.set_defaults(handler=main)
    parser.usage = "%(prog)s [--use WHAT] [--written-for PINS] -- COMMAND [ARGUMENT ...]"
    parser.add_argument(
        "--use",
        action="append",
        metavar="WHAT",
        help="run on other releases: pins, a date, a project's folder or file, or a model's folder. Repeatable",
    )
    parser.add_argument(
        "--written-for", metavar="PINS", help="what the code was written for: transformers==4.31, or a date"
    )
    parser.add_argument("command", metavar="COMMAND", nargs=argparse.REMAINDER)


def is_active() -> bool:
    return BOOTSTRAP in os.environ.get("PYTHONPATH", "").split(os.pathsep)


def _checked(text: str) -> dict[str, str]:
    from hfpatch.catalog import written_for
    from hfpatch.runtime.settings import WRITTEN_FOR

    try:
        written_for.parse(text)
    except ValueError as error:
        raise CommandError(f"--written-for: {error}") from error
    return {WRITTEN_FOR: text}


def _use(what: list[str], command: list[str]) -> None:
    from hfpatch.releases import using

    if re.fullmatch(r"python[\d.]*t?", os.path.basename(command[0])):
        flags = re.match(r"(?:(?:-[XW] \S+|-[^\Wcm]+|-[XW]\S+) )*?-[^\WcmXW]*([EIS])", " ".join(command[1:]))
        if flags:
            raise CommandError(f"with -{flags[1]}, Python would not see the releases of --use")
    using.enter(using.prepare(what))
    os.environ[entering.COMMAND] = str(os.getpid())


def main(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command or not command[0]:
        raise CommandError("run needs a command, as in: hfpatch run -- python train.py")
    variables = {} if options.written_for is None else _checked(options.written_for)
    if options.use:
        _use(options.use, command)
    else:
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, (BOOTSTRAP, os.environ.get("PYTHONPATH"))))
    variables = {**os.environ, **variables}
    try:
        if sys.platform == "win32":  # its exec returns to the shell at once
            import subprocess

            signal.signal(signal.SIGINT, signal.SIG_IGN)
            return subprocess.call(command, env=variables)
        # Becoming the command passes on signals, streams and the exit status. Python ignores these two.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        raise CommandError(f"cannot run {command[0]}: {error.strerror}") from error
