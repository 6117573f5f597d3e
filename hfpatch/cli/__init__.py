"""The `hfpatch` command. It imports no library, so it answers even where they fail to import."""

from __future__ import annotations

import io
import os
import sys
from types import ModuleType

import hfpatch

_EPILOG = "Exit status: 0 fine, 1 a finding that needs your action, 2 a wrong call or unreadable input."


def main(arguments: list[str] | None = None) -> int:
    if arguments is None and sys.argv[1:2] in (["check"], ["lock"], ["run"], ["bisect"], ["diagnose"]):
        # `python -m` puts the current folder first, where the project may have a yaml.py or a uv.py of its own.
        sys.path[:] = [each for each in sys.path if os.path.realpath(each) != os.path.realpath(os.curdir)]
    import argparse

    parser = argparse.ArgumentParser(prog="hfpatch", description=hfpatch.__doc__, epilog=_EPILOG)
    parser.add_argument("--version", action="version", version=f"hfpatch {hfpatch.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _commands(sys.argv[1:] if arguments is None else arguments):
        module.register(commands)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a file's name may not fit the terminal's encoding
    try:
        code = options.handler(options)
        sys.stdout.flush()
    except _errors() as error:
        print(f"hfpatch: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return code


def _commands(arguments: list[str]) -> list[ModuleType]:
    from hfpatch.cli import run

    if arguments[:1] == ["run"]:  # each rank of each job starts this way
        return [run]
    from hfpatch.cli import bisect, explain, install, listing, status, vex
    from hfpatch.cli.check import command as check
    from hfpatch.cli.diagnose import command as diagnose
    from hfpatch.cli.lock import command as lock
    from hfpatch.cli.verify import command as verify

    return [status, listing, explain, verify, check, lock, diagnose, bisect, vex, run, install]


def _errors() -> tuple[type[Exception], ...]:
    from hfpatch.catalog.entries import MatrixError
    from hfpatch.cli._error import CommandError
    from hfpatch.project.user_text import ProjectError
    from hfpatch.releases import UseError

    return CommandError, ProjectError, MatrixError, UseError
