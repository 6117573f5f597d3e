"""`hfpatch lock PATH...`: its options, and the order of its steps."""

from __future__ import annotations

import argparse
import datetime
import os
import re
import sys
from typing import Any

from hfpatch.cli import _output
from hfpatch.cli.check.command import add_project_options
from hfpatch.project import user_text


def register(commands: Any) -> None:
    summary = "print a requirements file with every package pinned as of the project's own day"
    parser = _output.add_command(commands, "lock", main, summary, reports=False)
    parser.add_argument(
        "files",
        metavar="PATH",
        nargs="*",
        help="a file of pins, a script, a project's folder (the default is this one), or -",
    )
    add_project_options(parser)
    parser.add_argument("--date", type=_date, metavar="YYYY-MM-DD", help="the day, in place of the last commit's")
    parser.add_argument(
        "--newest",
        action="append",
        default=[],
        type=_package,
        metavar="NAME",
        help="take this package, and what it needs, as of today",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file, in place of standard output")


def _date(text: str) -> datetime.date:
    try:
        day = datetime.datetime.strptime(text.strip(), "%Y-%m-%d").date()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{user_text.excerpt(text)!r} is not a date such as 2023-07-25") from None
    if not datetime.date(2005, 1, 1) <= day <= datetime.date.today() + datetime.timedelta(days=1):
        raise argparse.ArgumentTypeError(f"{day} is not between 2005 and today")
    return day


def _package(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{user_text.excerpt(text)!r} is not the name of a package")
    return text


def main(options: argparse.Namespace) -> int:
    import tempfile

    from hfpatch.cli.lock import document
    from hfpatch.project import code, files, model
    from hfpatch.project.locking import history, indexes, locking, programs, uv

    if options.output is not None:
        _refuse_unwritable(options.output)
    reading = files.read(options.files or [os.curdir], options.extra, to_lock=True)
    project = code.Code(reading.folders, reading.files, reading.scripts)
    with tempfile.TemporaryDirectory(prefix="hfpatch-") as scratch:
        runner = programs.Programs(scratch, [*reading.folders, os.curdir])
        settings = indexes.Settings(reading, runner)
        resolver, git = uv.Uv(runner, settings), history.History(runner, settings.secrets)
        newest = [model.name_of(each) for each in options.newest]
        lock = locking.lock(resolver, git, reading, project, options.date, options.python, newest)
        body = document.body(resolver, lock, reading)
    header = document.header(lock, reading, project)
    text = "\n".join([*header, "", *body, ""])
    if options.output in (None, "-"):
        sys.stdout.write(text)
    else:
        _write(options.output, text)
    if options.output not in (None, "-") or not sys.stdout.isatty():  # else the header is on the screen already
        print("\n".join(header), file=sys.stderr)
    return 0


def _refuse_unwritable(path: str) -> None:
    """Before the minute that resolving can take."""
    if not path or os.path.isdir(path):
        raise user_text.InputError(path or "-o", "-o needs the name of a file")
    if not os.path.isdir(os.path.dirname(path) or os.curdir):
        raise user_text.InputError(path, "its folder does not exist")


def _write(path: str, text: str) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise user_text.InputError(path, f"cannot be written: {error.strerror or error}") from error
