"""`hfpatch check FILE...`: whether a project starts, and the known bugs that its pins bring."""

from __future__ import annotations

import argparse
import io
import os
import re
import stat
import sys
from typing import TYPE_CHECKING, Any

from hfpatch.cli import _output
from hfpatch.project import user_text

if TYPE_CHECKING:
    from hfpatch.cli.check.judging import Judgement
    from hfpatch.project.old_code import OwnTime


def register(commands: Any) -> None:
    parser = _output.add_command(commands, "check", main, "say whether a project starts, and which known bugs it has")
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="a script, a project's folder, a file of pins, or - for piped input"
    )
    add_project_options(parser)
    parser.add_argument("--resolve", action="store_true", help="ask the index through uv, and assume nothing")
    parser.add_argument("--all", action="store_true", help="read all of the code, and list every bug")


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", type=_python, metavar="3.X", help="the Python that the project is installed on")
    parser.add_argument("--extra", action="append", default=[], metavar="NAME", help="also take this optional group")


def _python(text: str) -> str:
    match = re.fullmatch(r"(3\.\d{1,2})(\.\d+)?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{user_text.excerpt(text)!r} is not a Python version such as 3.10")
    return match[1]


def main(options: argparse.Namespace) -> int:
    from hfpatch.catalog.releases import releases_as_of
    from hfpatch.cli.check import bugs, judging, report
    from hfpatch.project import code, files, left_over, old_code, packages, resolve, sequence

    options.files = options.files or [user_text.STANDARD_INPUT if _has_input() else os.curdir]
    reading = files.read(options.files, options.extra, to_lock=options.resolve)
    python, why = (options.python, "from --python") if options.python else resolve.python_for(reading)
    sequence.lift(reading, python)
    ask_uv = options.resolve and not reading.complete
    stack, resolved, unread, refusal = left_over.resolution(reading, python, ask_uv)
    if unread:
        reading.notes.append(f"Only a build would tell what these need: {', '.join(unread)}.")
    installed = packages.Packages(reading, stack, resolved, unread)
    project = code.Code(reading.folders, reading.files, reading.scripts)
    judge = judging.Judge(reading, stack, installed, project, in_full=options.all or options.resolve)
    judged = judge.judge(resolved is not None, refusal)
    if why == resolve.FOR_THE_PINS and not reading.complete:
        judged.cautions.append(f"This is for Python {python}: the pins do not install on the one that runs hfpatch.")
    own = old_code.own_time(judged.old, reading)
    problems = [str(each) for each in resolve.unmet(stack, only_sure=True)]
    found = {
        "verdict": _verdict(judged, own, options, is_undone=bool(problems) and reading.commands > 1),
        "removed_apis": [each.fields() for each in judged.old],
        "written_for": own.written_for,
        "files": reading.files,
        "python": {"version": python, "why": why},
        "releases_as_of": releases_as_of(),
        "packages": {name: each._asdict() for name, each in stack.choices.items()},
        "unknown_packages": installed.unknown,
        "notes": [it for it in dict.fromkeys([*reading.notes, *project.notes, *own.notes]) if it not in reading.gaps],
        "problems": problems,
        **bugs.of(stack, judged.uses, with_pins=options.json or options.all),
    }
    _output.print_json(found) if options.json else report.show(found, options.all)
    to_pin = any(it["section"] == "no-patch" and it["can_meet"] for it in (*found["patches"], *found["advisories"]))
    return int(not found["verdict"]["starts_with_hfpatch"] or bool(problems) or to_pin)


def _has_input() -> bool:
    """A terminal gives none, and neither does the /dev/null of a CI job."""
    try:
        return sys.stdin is None or not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except io.UnsupportedOperation:
        return True


def _verdict(judged: Judgement, own: OwnTime, options: argparse.Namespace, is_undone: bool) -> dict[str, Any]:
    from hfpatch.cli.check import verdict, ways
    from hfpatch.project.source import UNUSED

    def answers(obstacles: list[verdict.Obstacle]) -> dict[str, bool | None]:
        return {f"starts_{way}_hfpatch": verdict.starts(obstacles, way == "with") for way in ("without", "with")}

    every = sorted((it for each in judged.scripts.values() for it in each), key=lambda it: (it.patched, not it.certain))
    obstacles = list({each.text: each for each in reversed(every)}.values())[::-1]
    paths = [each for each in options.files if each != user_text.STANDARD_INPUT]
    arguments = [*(paths or ["requirements.txt"]), *(f"--extra={each}" for each in options.extra)]
    arguments += [f"--python={options.python}"] * bool(options.python)
    gone = [each for each in judged.old if each.is_gone and (each.level < UNUSED or each.removal.comes_back)]
    libraries = {each.removal.library for each in gone}
    pins = " ".join(f"{name}=={release}" for name, release in own.releases.items() if name in libraries)
    left = [each for each in obstacles if not each.patched and each.id not in verdict.INSTALLABLE]
    wants_old = gone or any(each.certain or each.pins for each in left)
    use = ([pins] if pins and not own.is_found_by_use else paths or [os.curdir]) if wants_old or is_undone else []
    written_for = own.written_for * any(each.needs_written_for for each in gone)
    script = next(iter(judged.scripts)) if len(judged.scripts) == 1 else ""
    obstacles = [each._replace(floats=False) for each in obstacles] if options.resolve else obstacles
    to_type = ways.ways(obstacles, arguments, use, written_for, script or ways.SCRIPT)
    shown = ("id", "text", "patched", "pins", "enable")
    return {
        **answers(obstacles),
        "scripts": {name: answers(each) for name, each in judged.scripts.items() if name},
        "obstacles": [{key: getattr(it, key) for key in shown} for it in obstacles if it.certain],
        "doubts": [{key: getattr(it, key) for key in shown} for it in obstacles if not it.certain],
        "cautions": judged.cautions,
        "commands": [command for each in to_type for command in each.commands],
        "ways": [each._asdict() for each in to_type],
    }
