"""`hfpatch run -- COMMAND...`: hfpatch in the command and in all its Python children."""

from __future__ import annotations

import argparse
import errno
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
    parser.usage = "%(prog)s [--use WHAT] [--written-for PINS] [--report FILE] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("--report", metavar="FILE", help="write what hfpatch has changed in the whole job, as JSON")
    add_job_options(parser)


def add_job_options(parser: argparse.ArgumentParser) -> None:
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


def prepare(options: argparse.Namespace) -> tuple[list[str], dict[str, str]]:
    """The command, and its variables."""
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command or not command[0]:
        raise CommandError("a command is needed after --, as in: hfpatch run -- python train.py")
    variables = {} if options.written_for is None else _checked(options.written_for)
    if options.use:
        _use(options.use, command)
    else:
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, (BOOTSTRAP, os.environ.get("PYTHONPATH"))))
    return command, {**os.environ, **variables}


def on_the_path(command: list[str]) -> list[str]:
    """Windows would look beside the base interpreter first, and so leave a virtual environment."""
    import shutil

    if not (program := shutil.which(command[0])):
        raise CommandError(f"cannot run {command[0]}: no such program is on the PATH, or it may not be run")
    return [program, *command[1:]]


def main(options: argparse.Namespace) -> int:
    command, variables = prepare(options)
    if options.report is not None:
        from hfpatch.cli import _job_report

        if not options.report:
            raise CommandError("--report needs the name of a file")
        return _job_report.run(on_the_path(command), variables, options.report)
    try:
        if sys.platform == "win32":  # its exec returns to the shell at once
            import subprocess

            signal.signal(signal.SIGINT, signal.SIG_IGN)
            return subprocess.call(on_the_path(command), env=variables)
        # Becoming the command passes on signals, streams and the exit status. Python ignores these two.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        if error.errno == errno.ENOEXEC and sys.platform != "win32":  # a script with no #! line
            os.execve("/bin/sh", ["sh", *on_the_path(command)], variables)
        raise CommandError(f"cannot run {command[0]}: {error.strerror}") from error
