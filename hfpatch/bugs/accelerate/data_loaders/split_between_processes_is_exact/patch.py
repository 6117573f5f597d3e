"""split_between_processes() doubles items, loses a dict's, or pads what needs no padding.

Releases deal the items out in different ways, and scripts rely on theirs. So the release's own
split stands wherever it is a fair one.
"""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

import accelerate.state
import torch
from accelerate.state import PartialState
from accelerate.utils import send_to_device

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.state:PartialState.split_between_processes")
    def split_between_processes(
        original: Original, self: PartialState, inputs: Any, apply_padding: bool = False
    ) -> Any:
        columns = list(inputs.values()) if isinstance(inputs, dict) else [inputs]
        lengths = {len(each) if _is_split(each) else 0 for each in columns}
        if self.num_processes == 1 or len(lengths) != 1 or 0 in lengths:
            return original(self, inputs, apply_padding)
        if _splits_fairly(original, self, inputs, columns, apply_padding):
            return original(self, inputs, apply_padding)
        patch.fired()
        shares = [_share(self, each, apply_padding) for each in columns]
        if not isinstance(inputs, dict):
            return nullcontext(shares[0])
        inputs.update(zip(list(inputs), shares))  # in place, as in every release
        return nullcontext(inputs)


def _is_split(column: Any) -> bool:
    if isinstance(column, (list, tuple, torch.Tensor)):
        return True
    knows_datasets = hasattr(accelerate.state, "is_datasets_available")
    return knows_datasets and any(each.__module__ == "datasets.arrow_dataset" for each in type(column).__mro__)


def _splits_fairly(original: Original, state: PartialState, inputs: Any, columns: list[Any], padded: bool) -> bool:
    """Tries the release on numbered items, for every rank, so that all ranks come to the same verdict."""
    ranks, length = state.num_processes, len(columns[0])
    plenty = ranks * (ranks + len(columns))  # from here on, only the rest of the division matters
    length = min(length, plenty + length % ranks)
    kind = tuple if any(isinstance(each, tuple) for each in columns) else list
    items, most = kind(range(length)), -(-length // ranks)
    # Tensors are padded in another way: to the longest share, which is right if the shares are.
    padded_here = padded and not all(isinstance(each, torch.Tensor) for each in columns)

    dealt: list[int] = []
    for rank in range(ranks):
        other = object.__new__(type(state))
        vars(other).update(vars(state), process_index=rank)
        trial = dict.fromkeys(inputs, items) if isinstance(inputs, dict) else items
        try:
            with original(other, trial, padded_here) as result:
                share = next(iter(result.values())) if isinstance(result, dict) else result
        except (IndexError, TypeError):  # it cannot pad an empty share, or a tuple
            return False
        if len(share) > most or (padded_here and len(share) < most):
            return False
        dealt += share
    return (sorted(set(dealt)) if padded else dealt) == list(items)


def _share(state: PartialState, column: Any, padded: bool) -> Any:
    each, extra = divmod(len(column), state.num_processes)
    start, stop = (rank * each + min(rank, extra) for rank in (state.process_index, state.process_index + 1))
    padding = each + bool(extra) - (stop - start) if padded else 0
    if isinstance(column, torch.Tensor):
        if not padded:
            return column[start:stop]
        return send_to_device(torch.cat([column[start:stop], *[column[-1:]] * padding]), state.device)
    if isinstance(column, (list, tuple)):
        return (tuple if isinstance(column, tuple) else list)([*column[start:stop], *column[-1:] * padding])
    return column.select([*range(start, stop), *[len(column) - 1] * padding])
