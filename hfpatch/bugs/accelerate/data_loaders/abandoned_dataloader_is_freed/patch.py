"""A loop that is left early keeps its loader registered for good, and with it the dataset and the workers.

The loader stays registered here too, only weakly. Taking it off would change which loader counts as active,
and with that the updates, at a moment that the garbage collector chooses differently on each rank.
"""

from __future__ import annotations

import weakref
from types import SimpleNamespace
from typing import Any, Iterator

from accelerate import data_loader
from accelerate.state import GradientState
from torch.utils.data import DataLoader

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.data_loaders import ITERATORS, is_a


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(GradientState, "dataloader_references"), "its references to loaders are weak")
    let_go: list[weakref.ref[Any]] = []  # the datasets of the loaders that were freed since a loop last began

    def loosen(loader: DataLoader) -> None:
        state = loader.gradient_state
        last_word = {name: getattr(loader, name, None) for name in ("end_of_dataloader", "remainder")}
        dataset = _watch_dataset(loader)

        def bury(dead: Any) -> None:
            _replace(state, [dead], SimpleNamespace(**last_word))
            let_go.extend(dataset)

        earlier = [each for each in state.dataloader_references if each == loader]
        _replace(state, earlier, weakref.proxy(loader, bury))

    def iterate(original: Original, self: DataLoader) -> Iterator[Any]:
        while let_go:  # it only matters to a job that goes on, and that has no other hold on the dataset
            if let_go.pop()() is None:
                patch.fired()
        try:
            yield from original(self)
        finally:
            if self in vars(self.gradient_state).get("dataloader_references", ()):
                loosen(self)

    for target in ITERATORS:
        patch.wrap(target)(iterate)
    if hasattr(data_loader.SkipDataLoader, "begin"):
        patch.wrap("accelerate.data_loader:SkipDataLoader.__iter__")(iterate)


def _watch_dataset(loader: DataLoader) -> list[weakref.ref[Any]]:
    """Nothing for a plain list, which is freed all the same but cannot be watched."""
    dataset = loader.dataset.dataset if is_a(loader.dataset, "IterableDatasetShard") else loader.dataset
    return [weakref.ref(dataset)] if type(dataset).__weakrefoffset__ else []


def _replace(state: GradientState, old: list[Any], new: Any) -> None:
    references = vars(state).get("dataloader_references", [])  # tests reset the state
    for position, each in enumerate(references):
        if any(each is one for one in old):
            references[position] = new
    if references:
        state.active_dataloader = references[-1]
