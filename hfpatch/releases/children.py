"""Keeps a Python on the set when `subprocess` starts it with an environment of the caller's own making."""

import functools
import os
import subprocess
import sys

from hfpatch.releases import entering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENV = 4  # its place among the arguments that follow `executable`
DEAF = "with -{}, Python gets the releases of --use only once it imports hfpatch"
_told: "set[str]" = set()


def follow() -> None:
    """Every function of `subprocess` and `asyncio` starts its child with this method."""
    start = getattr(subprocess.Popen, "_execute_child", None)
    if start is None or not hasattr(start, "__code__") or start.__code__.co_varnames[3 + _ENV :][:1] != ("env",):
        return  # it is wrapped already, or is not the method that we know

    @functools.wraps(start)
    def execute_child(self: "Any", args: "Any", executable: "Any", *more: "Any") -> "Any":
        command = [os.fsdecode(each) for each in args] if isinstance(args, (list, tuple)) else []
        if command and _is_ours(os.fsdecode(executable or command[0])):
            more = (*more[:_ENV], _environment(command, more[_ENV]), *more[_ENV + 1 :])
        return start(self, args, executable, *more)

    subprocess.Popen._execute_child = execute_child  # type: ignore[attr-defined]


def _environment(command: "list[str]", env: "Any") -> "Any":
    given = {os.fsdecode(name): os.fsdecode(it) for name, it in (os.environ if env is None else env).items()}
    folder = given.get(entering.SET, entering.folder)
    if not folder:  # the process that makes a set
        return env
    flag = deafening_flag(command)
    if flag and flag not in _told and sys.stderr:
        _told.add(flag)
        sys.stderr.write(f"hfpatch: {DEAF.format(flag)}: {command[0]}\n")
    wanted = {**given, **entering.variables(folder, given)}
    return env if wanted == given else wanted


def _is_ours(program: str) -> bool:
    """This environment's Python, or one of the console scripts of which the set has its own, by its full path."""
    place, name = os.path.split(program)
    is_here = os.path.isabs(place) and os.path.realpath(place) == os.path.realpath(os.path.dirname(sys.executable))
    return is_here and os.path.isfile(os.path.join(entering.folder, entering.PROGRAMS, name))


def deafening_flag(command: "list[str]") -> str:
    """The option with which this Python would not read PYTHONPATH, or would not run a sitecustomize."""
    words = iter(command[1:] if os.path.basename(command[0]).startswith("python") else ())
    for word in words:
        if not word.startswith("-") or word.startswith("--") or word == "-":
            break
        for at, letter in enumerate(word[1:], 2):
            if letter in "EIS":
                return letter
            if letter in "cm":
                return ""
            if letter in "WX":
                if at == len(word):
                    next(words, "")
                break
    return ""
