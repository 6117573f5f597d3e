"""The ranks agree on the random state of each pass over a loader, through the process group's store.

A collective call would hang a script in which one rank alone goes over the loader. Here every wait has an end. The
first state that is posted for a pass counts, so a rank that is late gets the same one as the others.

Passes are counted anew after each collective call, where all ranks are at one place in the script. So a pass that some
ranks make alone cannot put the later ones out of step.
"""

import hashlib
import os
import time
from typing import Any, Callable

from torch import distributed

LONG_WAIT, SHORT_WAIT = 20.0, 2.0  # seconds


def collective_calls() -> int:
    """The same number on all ranks. It is 0 for a backend that does not count them."""
    group = distributed.distributed_c10d._get_default_group()
    return group._get_sequence_number_for_group() if distributed.get_backend() in ("gloo", "nccl") else 0


class Pass:
    """One rank's."""

    def __init__(self, number: int, state: str, is_alone: bool = False) -> None:
        self.number, self.state = number, state
        self.is_alone = is_alone  # then its next pass over that loader waits for nobody


class Agreement:
    """For one kind of loader, between two collective calls, in one process. Passes are numbered from 1."""

    was_ever_corrected = False

    def __init__(self, kind: str, calls: int) -> None:
        job = f"hfpatch/shuffle/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}"
        self._name, self._untold = f"{job}/{kind}/{calls}", f"{job}/untold corrections"
        self._calls = calls
        self._store: Any = distributed.distributed_c10d._get_default_store()
        self.is_first, self._others = distributed.get_rank() == 0, distributed.get_world_size() - 1
        self._latest = Pass(0, "")
        self._inside = 0  # the pass that this rank is inside, if any
        self._awaited_in = 0  # the one in which others wait for rank 0, though it has left

    def is_current(self, calls: int) -> bool:
        return calls == self._calls and self._store is distributed.distributed_c10d._get_default_store()

    def begin(self, own: str, may_wait: bool) -> Pass:
        number = self._latest.number + 1
        self._enter(number)
        self._latest = self._lead(number, own, may_wait) if self.is_first else self._follow(number, own, may_wait)
        if self._latest.state != own:
            self._count(f"{self._latest.number}/corrected", 1)
            self._store.add(self._untold, 1)
            Agreement.was_ever_corrected = True
        return self._latest

    def end(self, ended: Pass) -> None:
        if self.is_first:
            self._count(f"{ended.number}/rank 0 left", 1)
        elif self._inside == ended.number:
            self._enter(0)

    def take_corrections(self) -> int:
        """Those of the whole job since the last call: a rank may be corrected after rank 0 has left that pass."""
        untold = self._store.add(self._untold, 0)
        if untold:
            self._store.add(self._untold, -untold)
        return untold

    def _enter(self, number: int) -> None:
        if self.is_first:
            return
        if number:
            self._count(f"{number}/inside", 1)
            self._count(f"{number}/arrived", 1)
        if self._inside:
            self._count(f"{self._inside}/inside", -1)
        self._inside = number

    def _lead(self, number: int, own: str, may_wait: bool) -> Pass:
        self._store.set(f"{self._name}/{_digest(own)}/number", str(number))
        self._count(_digest(own), 1)
        # If it has looked at the data alone, the others have taken that for their epoch, and wait inside it. If they
        # had that order themselves, they may as well be slow.
        before = self._awaited_in or self._latest.number
        seconds = 0 if self._awaited_in else SHORT_WAIT if self._count(f"{before}/corrected") else LONG_WAIT
        repeats = own != self._latest.state and not _soon(lambda: not self._count(f"{before}/inside"), seconds)
        self._awaited_in = before if repeats else 0
        state = self._post(number, self._latest.state if repeats else own)
        self._count("latest", 1)
        is_met = repeats or _soon(lambda: self._count(f"{number}/arrived") >= self._others, SHORT_WAIT * may_wait)
        return Pass(number, state, is_alone=not is_met)

    def _follow(self, number: int, own: str, may_wait: bool) -> Pass:
        def same_pass() -> int:
            """The one that rank 0 has begun with this rank's own state."""
            found = int(self._store.get(f"{self._name}/{_digest(own)}/number")) if self._count(_digest(own)) else 0
            return found if found >= number else 0

        is_late = self._count(f"{number}/rank 0 left")
        if not _soon(lambda: self._count("latest") >= number, LONG_WAIT * may_wait):
            # If it has looked at the data alone, rank 0 has taken that for its epoch, and waits inside it.
            awaited = self._open_on_rank_0()
            return Pass(number, self._post(number, self._state(awaited) if awaited else own), is_alone=not awaited)
        # Rank 0 may be making this pass alone, and begin the next as this rank does. Then the ranks agree already.
        seconds = LONG_WAIT if is_late else SHORT_WAIT * (not Agreement.was_ever_corrected)
        if self._state(number) != own and (_soon(same_pass, seconds) or is_late):
            later = same_pass() or self._open_on_rank_0()
            if later > number:
                self._enter(number := later)
        return Pass(number, self._state(number))

    def _open_on_rank_0(self) -> int:
        latest = self._count("latest")
        return 0 if self._count(f"{latest}/rank 0 left") else latest

    def _post(self, number: int, state: str) -> str:
        """Not with compare_set(), which crashes the process on torch 2.1."""
        if self._count(f"{number}/offers", 1) == 1:
            self._store.set(f"{self._name}/{number}/state", state)
        return self._state(number)

    def _state(self, number: int) -> str:
        return self._store.get(f"{self._name}/{number}/state").decode()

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
