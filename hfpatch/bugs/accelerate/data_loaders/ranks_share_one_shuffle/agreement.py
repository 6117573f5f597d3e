"""The ranks agree on the random state of each pass over a loader, through the process group's store.

A collective call would hang a script in which one rank alone goes over the loader. Here every wait has an end. The
first state that is posted for a pass counts, so a rank that is late gets the same one as the others.
"""

from __future__ import annotations

import hashlib
import os
import time
from typing import Any, Callable

from torch import distributed

LONG_WAIT, SHORT_WAIT = 20.0, 2.0  # seconds


class Agreement:
    """For one loader, in one process. Passes are numbered from 1."""

    def __init__(self, name: str) -> None:
        self._name = f"hfpatch/shuffle/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{name}"
        self._store: Any = distributed.distributed_c10d._get_default_store()
        self._is_first, self._others = distributed.get_rank() == 0, distributed.get_world_size() - 1
        self._number, self._state, self._open = 0, "", 0
        self._is_alone = False  # in its latest pass. Then it waits for nobody

    def begin(self, own: str) -> tuple[int, str]:
        """The number of this pass, and the state to shuffle from."""
        self._number += 1
        self._state = self._lead(own) if self._is_first else self._follow(own)
        self._open += 1
        if self._state != own:
            self._count("corrected", 1)
        return self._number, self._state

    def end(self, number: int) -> None:
        self._open -= 1
        self._count(f"{number}/rank 0 left" if self._is_first else f"{number}/left", 1)

    def has_corrected_a_rank(self) -> bool:
        return bool(self._count("corrected"))

    def _lead(self, own: str) -> str:
        number, before = self._number, self._number - 1
        self._store.set(f"{self._name}/{_digest(own)}/number", str(number))
        self._count(_digest(own), 1)
        # If it has looked at the data alone, the others have taken that for their epoch, and wait inside it.
        is_awaited = before and not self._open and self._count(f"{before}/arrived")
        repeats = is_awaited and not _soon(lambda: self._count(f"{before}/left") or self._arrived(number), SHORT_WAIT)
        state = self._post(self._state if repeats else own)
        self._count("latest", 1)
        waits = not (repeats or self._open or self._is_alone)
        self._is_alone = not _soon(lambda: self._arrived(number), SHORT_WAIT * waits) and not repeats
        if before and self._count(f"{before}/taken") == self._others:
            self._store.delete_key(f"{self._name}/{before}/state")
        return state

    def _follow(self, own: str) -> str:
        if self._count(f"{self._number}/rank 0 left"):
            self._catch_up(own)
        self._count(f"{self._number}/arrived", 1)
        self._is_alone = not _soon(lambda: self._count("latest") >= self._number, LONG_WAIT * (not self._is_alone))
        state = self._post(own)
        self._count(f"{self._number}/taken", 1)
        return state

    def _catch_up(self, own: str) -> None:
        """Rank 0 has made this pass alone, or is only ahead. If it ever begins one as this rank does, that is ours."""

        def same_pass() -> int:
            number = int(self._store.get(f"{self._name}/{_digest(own)}/number")) if self._count(_digest(own)) else 0
            return number if number >= self._number else 0

        if self._post(own) == own:
            return
        if _soon(same_pass, LONG_WAIT):
            self._number = same_pass()
        elif not self._count(f"{self._count('latest')}/rank 0 left"):  # it is waiting for this rank there
            self._number = self._count("latest")

    def _arrived(self, number: int) -> bool:
        return self._count(f"{number}/arrived") >= self._others

    def _post(self, state: str) -> str:
        """Not with compare_set(), which crashes the process on torch 2.1."""
        key = f"{self._name}/{self._number}/state"
        if self._count(f"{self._number}/offers", 1) == 1:
            self._store.set(key, state)
        return self._store.get(key).decode()

    def _count(self, key: str, more: int = 0) -> int:
        """The one way to read a key that may not be there yet without waiting for it."""
        return self._store.add(f"{self._name}/{key}", more)


def _digest(state: str) -> str:
    return hashlib.sha256(state.encode()).hexdigest()[:16]


def _soon(condition: Callable[[], object], seconds: float) -> bool:
    end, pause = time.monotonic() + seconds, 0.001
    while not condition():
        if time.monotonic() >= end:
            return False
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return True
