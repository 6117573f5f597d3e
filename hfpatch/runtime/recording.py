"""For `run --report`: each process notes what it does in a folder, at once, so that no way of ending loses it."""

from __future__ import annotations

import atexit
import json
import mmap
import os
import sys
from typing import TYPE_CHECKING, Any, Mapping

from hfpatch.catalog.gate import Decision
from hfpatch.catalog.index import JUDGED
from hfpatch.catalog.versions import version_in_use

if TYPE_CHECKING:
    from typing import Protocol

    class Counting(Protocol):
        patch_id: str
        count: int


FOLDERS = "_HFPATCH_REPORT"  # several, if one such run lies within another
COUNT, STACK = ".count", ".stack"  # PROCESS.ID.count holds a number of 8 bytes, and PROCESS.stack is JSON

_folders = list(filter(None, os.environ.get(FOLDERS, "").split(os.pathsep)))
reporters: list[Counting] = []


class _Process:
    def __init__(self) -> None:
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self.inherited = {each.patch_id: each.count for each in reporters}
        self.counters: dict[str, list[memoryview]] = {}
        self.stack: Any = None


_process = _Process()


def note_count(reporter: Counting) -> None:
    # torch.compile cannot follow this. It keeps the count itself right, and that is written later.
    if getattr(sys.modules.get("torch.compiler"), "is_compiling", bool)():
        return
    name, count = reporter.patch_id, reporter.count - _process.inherited.get(reporter.patch_id, 0)
    if count and name not in _process.counters:
        _process.counters[name] = _write(f"{_process.name}.{name}{COUNT}", bytes(8))
    for counter in _process.counters.get(name, ()):
        counter.cast("Q")[0] = count


def note_stack(decisions: Mapping[str, Decision]) -> None:
    releases = {name: version for name in JUDGED if (version := version_in_use(name))}
    # An opt-in that is off may still look on.
    patches = {name: state for name, (state, _) in decisions.items() if state in ("waiting", "available", "failed")}
    stack = {"python": sys.version.split()[0], "releases": releases, "patches": patches}
    if stack != _process.stack:
        _process.stack = stack
        _write(f"{_process.name}{STACK}", json.dumps(stack).encode())


def _write(name: str, data: bytes) -> list[memoryview]:
    """Gives each file's bytes, for a count."""
    views = []
    for path in [os.path.join(folder, name) for folder in _folders]:
        try:
            with open(f"{path}.new", "wb") as file:
                file.write(data)
            os.replace(f"{path}.new", path)
            if name.endswith(COUNT):
                with open(path, "r+b") as counted:
                    views.append(memoryview(mmap.mmap(counted.fileno(), 8)))
        except OSError as error:  # on another machine, or after the command has ended
            _folders.remove(os.path.dirname(path))
            print(f"hfpatch: this process is not in the report: {error.strerror}", file=sys.stderr)
    return views


def _start_anew() -> None:
    global _process
    _process = _Process()


def _at_exit() -> None:
    for reporter in reporters:
        note_count(reporter)


atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_anew)
