"""split_between_processes() doubles items, loses a dict's, or pads what needs no padding.

Versions deal the items out in different ways, and scripts rely on theirs. So the installed version's
split stands wherever it is a fair one. Scripts also rely on a spare rank getting a copy, and not nothing.
"""

from __future__ import annotations

import enum
from contextlib import nullcontext
from typing import Any

import accelerate.state
import torch
from accelerate.state import PartialState
from accelerate.utils import send_to_device

from hfpatch.patching.handle import Call, Patch


class _Fault(enum.Enum):
    UNFAIR = enum.auto()
    SPARE_RANKS_GET_COPIES = enum.auto()


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.state:PartialState.split_between_processes")
    def split_between_processes(call: Call) -> Any:
        state, inputs, padded = call.self, call.inputs, call.apply_padding
        if state.num_processes == 1:
            return call.proceed()
        columns = list(dict.values(inputs)) if isinstance(inputs, dict) else [inputs]
        lengths = set(map(_length, columns))
        fault = _fault_of_split(call, columns) if len(lengths) == 1 and 0 not in lengths else None
        if fault is _Fault.SPARE_RANKS_GET_COPIES and not patch.opted_in:
            patch.met()
            fault = None
        if fault is None:
            return call.proceed()
        patch.fired()
        shares = [_share(state, each, padded) for each in columns]
        if not isinstance(inputs, dict):
            return nullcontext(shares[0])
        inputs.update(zip(list(inputs), shares))  # in place, as in every version
        return nullcontext(inputs)


def _length(column: Any) -> int:
    """0 for what accelerate does not split. A subclass's own __len__ is not called."""
    if isinstance(column, (list, tuple)):
        return list.__len__(column) if isinstance(column, list) else tuple.__len__(column)
    if isinstance(column, torch.Tensor):
        return column.shape[0] if column.dim() else 0
    knows_datasets = hasattr(accelerate.state, "is_datasets_available")
    is_dataset = any(each.__module__ == "datasets.arrow_dataset" for each in type(column).__mro__)
    return column.num_rows if knows_datasets and is_dataset else 0


def _fault_of_split(call: Call, columns: list[Any]) -> _Fault | None:
    """Tries the installed version on numbered items, for every rank, so that all ranks come to the same verdict."""
    state, inputs, padded = call.self, call.inputs, call.apply_padding
    ranks, length = state.num_processes, _length(columns[0])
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
            with call.proceed(self=other, inputs=trial, apply_padding=padded_here) as result:
                share = next(iter(result.values())) if isinstance(result, dict) else result
        except (IndexError, TypeError):  # it cannot pad an empty share, or a tuple
            return _Fault.UNFAIR
        if len(share) > most or (padded_here and len(share) < most):
            return _Fault.UNFAIR
        dealt += share
    if (sorted(set(dealt)) if padded else dealt) == list(items):
        return None
    only_copies = dealt[:length] == list(items) and set(dealt[length:]) == {length - 1}
    return _Fault.SPARE_RANKS_GET_COPIES if only_copies else _Fault.UNFAIR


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
