"""An empty loader yields None and then raises: after drop_last, or a resume at the very end of an epoch."""

from __future__ import annotations

from typing import Any, Iterator

from torch.utils.data import DataLoader

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.data_loader:DataLoaderShard.__iter__")
    def iterate(original: Original, self: DataLoader) -> Iterator[Any]:
        # A collate function may return None too. Only torch's own iterator knows if there was a batch.
        base, made = vars(self).get("base_dataloader", self), []

        def get_iterator() -> Any:
            vars(base).pop("_get_iterator", None)  # first: starting the workers may pickle the loader
            made.append(base._get_iterator())
            return made[-1]

        def had_no_batch() -> bool:
            return getattr(made[-1] if made else base._iterator, "_num_yielded", None) == 0

        batches = original(self)
        vars(base)["_get_iterator"] = get_iterator
        try:
            first = [next(batches)]
        except StopIteration:
            return
        except AttributeError as error:  # the oldest release fails before it yields
            if "_iterate_samples_seen" not in str(error):
                raise
            first = [None]
        finally:
            vars(base).pop("_get_iterator", None)

        if first[0] is None and had_no_batch():
            patch.fired()
            _leave(self)
            return
        made.clear()
        yield first.pop()  # not kept here, or its memory would stay taken for the whole epoch
        yield from batches


def _leave(loader: DataLoader) -> None:
    if hasattr(loader.gradient_state, "_remove_dataloader"):
        loader.gradient_state._remove_dataloader(loader)
