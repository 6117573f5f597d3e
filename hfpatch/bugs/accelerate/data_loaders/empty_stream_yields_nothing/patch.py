"""The dispatcher takes it for granted that its first fetch brings a batch. Every rank learns from it if none came."""

from __future__ import annotations

import itertools
from contextvars import ContextVar
from typing import Any, Iterator

from accelerate import data_loader
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._prepared_loader import ITERATE_DISPATCHER, Pass
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


class _NoBatch(Exception):
    """Ends the loader's loop before its first turn."""


_starting: ContextVar[list[DataLoader] | None] = ContextVar("starting", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(data_loader.DataLoaderDispatcher, "_fetch_batches"), "the dispatcher has been rewritten")

    @patch.wrap("accelerate.data_loader:DataLoaderDispatcher._fetch_batches")
    def _fetch_batches(call: Call) -> Any:
        starting = _starting.get()
        if not starting or starting[0] is not call.self:
            return call.proceed()
        starting.clear()
        fetched = call.proceed()
        structure, has_ended = fetched[1]
        if has_ended and structure is None:
            raise _NoBatch
        return fetched

    @patch.wrap(ITERATE_DISPATCHER, stage=Pass.EMPTY_STREAM)
    def iterate(call: Call) -> Iterator[Any]:
        loader, batches = call.self, call.proceed()
        try:
            with holding(_starting, [loader]):
                first = list(itertools.islice(batches, 1))
        except _NoBatch:
            patch.fired()
            patch.warn_once("a prepared data loader has no batch")
            if hasattr(loader.gradient_state, "_remove_dataloader"):
                loader.gradient_state._remove_dataloader(loader)
            return
        if first:
            yield first.pop()  # not kept here, or its memory would stay taken for the whole epoch
            yield from batches
