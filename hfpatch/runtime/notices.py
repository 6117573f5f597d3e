"""What the user hears."""

from __future__ import annotations

import logging
import os
import sys
import zlib
from typing import TYPE_CHECKING, Callable, Container, Mapping

from hfpatch._watcher import flag

if TYPE_CHECKING:  # this module reports a missing dependency too, so it needs none
    from hfpatch.catalog.entries import Entry

_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "LOCAL_RANK")
_ANNOUNCED = "_HFPATCH_ANNOUNCED"

IS_RECORDED = "_HFPATCH_REPORT" in os.environ
if IS_RECORDED:
    from hfpatch.runtime import recording

_logger = logging.getLogger("hfpatch")
_said: set[str] = set()


class StrictError(RuntimeError):
    """A problem that would be a warning, had the user not asked for strictness."""


class Reporter:
    """What one patch has to say, and how often it has changed an outcome."""

    def __init__(
        self, entry: Entry, enabled: Callable[[], Container[str]], written_for: Callable[[], Mapping[str, str]] = dict
    ) -> None:
        self._entry, self._enabled, self._written_for = entry, enabled, written_for
        self.patch_id = entry.id
        self._announces = entry.kind == "wrong-result"
        self._has_met = False
        self.count = 0
        if IS_RECORDED:
            recording.reporters.append(self)

    def opted_in(self) -> bool:
        return self._entry.id in self._enabled() or "opt-in" in self._enabled()

    def written_for(self, library: str) -> str:
        """An old API that is enabled by its name alone serves code of any age."""
        return self._written_for().get(library, "0" if self._entry.kind == "old-api" else "")

    def removed_names(self, module: str) -> Mapping[str, str]:
        from hfpatch.catalog import removed
        from hfpatch.catalog.versions import parsed, version_in_use

        library = module.partition(".")[0].replace("_", "-")
        return removed.missed(module, parsed(self.written_for(library)), parsed(version_in_use(library)))

    def notify(self, message: str) -> None:
        notify(message)

    def acted(self) -> None:
        self.count += 1
        if IS_RECORDED:
            recording.note_count(self)

    def fired(self) -> None:
        self.count += 1
        if IS_RECORDED:
            recording.note_count(self)
        if self._announces:
            self._announces = False
            notify(f"{self._entry.id} has corrected a wrong result. {self._entry.readme.summary}")

    def met(self) -> None:
        if not self._has_met:
            self._has_met, entry = True, self._entry
            notify(f"this run meets a known bug. {entry.readme.summary} To fix it, set HFPATCH_ENABLE={entry.id}")

    def warn_once(self, message: str) -> None:
        warn_once(f"{self._entry.id}: {message}")


def warn_once(message: str) -> None:
    """Report a problem. Every process does, quiet or not: a patch may fail on one rank alone."""
    if message not in _said:
        _said.add(message)
        _logger.warning("hfpatch: %s", message)


def alarm(message: str) -> None:
    """Report a hole that stays open. No log level, filter or handler can hide it."""
    if message not in _said:
        _said.add(message)
        print(f"hfpatch: {message}", file=sys.stderr or sys.__stderr__)
        if _logger.hasHandlers():  # without any, logging would print it there again
            _logger.warning("hfpatch: %s", message)


def notify(message: str) -> None:
    if not flag("HFPATCH_QUIET", False) and _is_main_process():
        warn_once(message)


def announce(message: str, topic: str = "") -> None:
    """Notify once for a whole job, though a launcher imports the libraries before its workers do.

    All messages without a topic are the notice at the job's start, of which it gets one.
    """
    digest = str(zlib.crc32(os.fsencode(f"{topic} {sys.prefix} {os.environ.get('_HFPATCH_RELEASES')}")))
    announced = os.environ.get(_ANNOUNCED, "").split()
    if digest not in announced:
        notify(message)
        if message in _said:
            os.environ[_ANNOUNCED] = " ".join([*announced, digest])


def _is_main_process() -> bool:
    multiprocessing = sys.modules.get("multiprocessing.process")
    if multiprocessing is not None:
        process = multiprocessing.current_process()
        if getattr(process, "_inheriting", False):  # a spawned worker has no parent yet while it imports the script
            return False
        if multiprocessing.parent_process() is not None:
            # notebook_launcher makes its ranks so. The workers of a loader or a pool only inherit one, and are daemons.
            return not process.daemon and _rank() == "0"
    return _rank() in (None, "0", "-1")


def _rank() -> str | None:
    distributed = sys.modules.get("torch.distributed")
    if getattr(distributed, "is_initialized", bool)():
        return str(distributed.get_rank())  # type: ignore[union-attr]
    return next((os.environ[name] for name in _RANK_VARIABLES if os.environ.get(name)), None)
