"""An empty loader yields None and then raises: after drop_last, or a resume at the very end of an epoch."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Iterator

from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._prepared_loader import ITERATE_SHARD, Pass
from hfpatch.patching.handle import Call, Patch

# While a prepared loader fetches its first batch: the iterators that torch makes.
_iterators: ContextVar[list[Any] | None] = ContextVar("iterators", default=None)


def apply(patch: Patch) -> None:
    # A collate function may return None too. Only torch's own iterator knows if there was a batch.
    @patch.wrap("torch.utils.data.dataloader:DataLoader.__iter__")
    def torch_iterator(call: Call) -> Any:
        iterator, made = call.proceed(), _iterators.get()
        if made is not None:
            made.append((call.self, iterator))
        return iterator

    @patch.wrap(ITERATE_SHARD, stage=Pass.EMPTY_LOADER)
    def iterate(call: Call) -> Iterator[Any]:
        batches, made = call.proceed(), []  # type: ignore[var-annotated]
        token = _iterators.set(made)
        try:
            first = [next(batches)]
        except StopIteration:
            return
        except AttributeError as error:  # the oldest version fails while it handles the end, before it yields
            if not isinstance(error.__context__, StopIteration) or not _had_no_batch(call.self, made):
                raise
            first = [None]
        finally:
            _iterators.reset(token)

        if first[0] is None and _had_no_batch(call.self, made):
            patch.fired()
            if hasattr(call.self.gradient_state, "_remove_dataloader"):
                call.self.gradient_state._remove_dataloader(call.self)
            return
        made.clear()
        yield first.pop()  # not kept here, or its memory would stay taken for the whole epoch
        yield from batches


def _had_no_batch(loader: DataLoader, made: list[tuple[DataLoader, Any]]) -> bool:
    base = vars(loader).get("base_dataloader", loader)
    return any(owner is base and getattr(iterator, "_num_yielded", None) == 0 for owner, iterator in made)
