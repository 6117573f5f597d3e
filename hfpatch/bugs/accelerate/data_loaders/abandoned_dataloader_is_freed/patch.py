"""A loop that is left early keeps its loader registered for good, and with it the dataset and the workers.

The loader stays registered here too, only weakly. Taking it off would change which loader counts as active,
and with that the updates, at a moment that the garbage collector chooses differently on each rank.
"""

from __future__ import annotations

import sys
import weakref
from types import SimpleNamespace
from typing import Any, Callable, Iterator

from accelerate import data_loader
from accelerate.state import GradientState
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training.data_loaders import is_a
from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.patching.handle import Call, Patch


class _LeftEarly:
    """The entry of a loader whose loop was left. Once the loader is freed, accelerate reads its last flags here."""

    def __init__(self, loader: DataLoader, on_freed: Callable[[Any], None]) -> None:
        self.loader = weakref.ref(loader, on_freed)
        self.end_of_dataloader = getattr(loader, "end_of_dataloader", None)
        self.remainder = getattr(loader, "remainder", None)

    def __eq__(self, other: object) -> bool:
        """accelerate removes a loader's first entry when a later loop over it ends."""
        return other is self or (other is not None and other is self.loader())

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled along with any loader, and must load without hfpatch."""
        return SimpleNamespace, (), {"end_of_dataloader": self.end_of_dataloader, "remainder": self.remainder}


def _active_dataloader(state: GradientState) -> Any:
    try:
        entry = state.__dict__["active_dataloader"]
    except KeyError:
        raise AttributeError("active_dataloader") from None
    if type(entry) is not _LeftEarly:
        return entry
    loader = entry.loader()
    return entry if loader is None else loader


def _set_active_dataloader(state: GradientState, entry: Any) -> None:
    state.__dict__["active_dataloader"] = entry


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(GradientState, "dataloader_references"), "its references to loaders are weak")
    patch.add(
        "accelerate.state:GradientState.active_dataloader",
        property(_active_dataloader, _set_active_dataloader),
        can_wait=True,
    )
    freed: list[weakref.ref[Any] | None] = []  # the dataset of each loader that was freed since a loop last began
    is_exiting = sys.is_finalizing  # by then this module's globals may be None

    def hold_weakly(loader: DataLoader) -> None:
        state = loader.gradient_state
        references = vars(state).get("dataloader_references", [])  # tests reset the state
        if id(loader) in map(id, references):
            dataset = _watch_dataset(loader)
            entry = _LeftEarly(loader, lambda _: freed.append(dataset))
            references[:] = [entry if each == loader else each for each in references]
            state.active_dataloader = references[-1]

    def iterate(call: Call) -> Iterator[Any]:
        while freed:
            dataset = freed.pop()
            _drop_hidden_entries(vars(call.self.gradient_state).get("dataloader_references", []))
            if dataset and dataset() is None:  # it only matters to a job that goes on, and has no other hold on it
                patch.acted()
        try:
            yield from call.proceed()
        finally:
            if not is_exiting():
                hold_weakly(call.self)

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.LIFETIME)(iterate)
    if hasattr(data_loader.SkipDataLoader, "begin"):
        patch.wrap("accelerate.data_loader:SkipDataLoader.__iter__")(iterate)


def _drop_hidden_entries(references: list[Any]) -> None:
    """Each loop's end searches this list. A freed loader's entry stays for good, and hides the earlier ones.

    Not when a loop is left: the garbage collector can do that in the middle of such a search.
    """
    hidden = [id(each) for each in references if type(each) is _LeftEarly and each.loader() is None][:-1]
    references[:] = [each for each in references if id(each) not in hidden]


def _watch_dataset(loader: DataLoader) -> weakref.ref[Any] | None:
    """None for a plain list, which is freed all the same but cannot be watched."""
    dataset = loader.dataset.dataset if is_a(loader.dataset, "IterableDatasetShard") else loader.dataset
    return weakref.ref(dataset) if type(dataset).__weakrefoffset__ else None
