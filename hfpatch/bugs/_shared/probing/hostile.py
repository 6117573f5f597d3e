"""Harmless stand-ins for hostile input, for the probes of security holes. All of them stay in a temporary folder."""

from __future__ import annotations

import io
import os
import pickle
import signal
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

_CPU_SECONDS = 0.15


class Marker:
    """Unpickling it makes an empty folder."""

    def __init__(self) -> None:
        self.path = os.path.join(tempfile.mkdtemp(), "marker")

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (self.path,)

    def is_left_by(self, load: Callable[[], object]) -> bool:
        error_of(load)
        return os.path.exists(self.path)


def error_of(action: Callable[[], object]) -> Exception | None:
    """Each release refuses in its own way. A probe judges by what has happened, and tries ordinary input too."""
    try:
        action()
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        return error
    return None


def write_tar_checkpoint(file: str | Path) -> None:
    """An empty dict, in the format of torch 0.1."""
    members = {"storages": [0, []], "tensors": [0], "pickle": [{}]}
    with tarfile.open(file, "w") as archive:
        for name, values in members.items():
            data = b"".join(pickle.dumps(value, protocol=2) for value in values)  # type: ignore[attr-defined]
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


class _OutOfTime(BaseException):
    pass


def stalls(read: Callable[[str], object], ordinary: str, hostile: str, times: int = 1) -> bool:
    """By this process's own CPU time, which a busy machine does not add to.

    Choose `hostile` so that a slow pattern needs many times the allowance, and a linear one a few milliseconds.
    Python cannot interrupt every pattern. Give such a one a shorter text, many `times`.
    """

    def stop(*_: object) -> None:
        raise _OutOfTime

    if not hasattr(signal, "setitimer"):
        raise RuntimeError("this probe needs a POSIX timer to stop a slow pattern, which this system lacks")
    read(ordinary)  # loads the patch, and compiles the patterns
    earlier = signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
        for _ in range(times):
            with suppress(ValueError):  # a prompt refusal is no stall
                read(hostile)
        return False
    except _OutOfTime:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
