"""The bytes that each tensor and module takes once it is loaded."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Any, Mapping, NamedTuple

import torch
from accelerate.utils.modeling import dtype_byte_size

from hfpatch.bugs.accelerate._modules import NamedModules
from hfpatch.bugs.accelerate._tied_weights import Sameness


class Measure(NamedTuple):
    sizes: defaultdict[str, Any]  # by name; whole numbers, except under a dtype of less than a byte
    tied: bool  # two Parameter objects will be one
    bools: bool  # accelerate takes a bool for an eighth of a byte
    wide_integers: bool  # some versions count these at the load's dtype


def measure(
    modules: NamedModules,
    dtype: Any,
    special_dtypes: Mapping[str, Any] | None,
    buffers_only: bool = False,
) -> Measure:
    """A tied tensor counts under its first name, and names come in the order that accelerate gives them."""
    ceiling = float("inf") if dtype is None else _width(dtype)
    special = special_dtypes or {}
    sizes: defaultdict[str, Any] = defaultdict(int)
    float_widths: dict[torch.dtype, Any] = {}
    first_of = Sameness().first_of
    tied = bools = wide_integers = False
    for slot in ("_buffers",) if buffers_only else ("_parameters", "_buffers"):
        seen = set()
        for prefix, module in modules:
            for name, tensor in getattr(module, slot).items():
                if tensor is None or id(tensor) in seen:
                    continue
                seen.add(id(tensor))
                if first_of(tensor) is not tensor:
                    tied = True
                    continue
                path = f"{prefix}.{name}" if prefix else name
                own = tensor.dtype
                if path in special:
                    width = _width(special[path])
                elif own in float_widths:
                    width = float_widths[own]
                elif own.is_floating_point or own.is_complex:
                    width = float_widths[own] = min(tensor.element_size(), ceiling)
                else:  # loading never casts these
                    width = tensor.element_size()
                    bools |= own is torch.bool
                    wide_integers |= width > ceiling
                if prefix not in sizes:
                    _add_with_parents(sizes, prefix)
                sizes[path] = tensor.numel() * width
    # Parents come before their children, so one pass backwards sums the tree.
    for path in reversed(list(sizes)[1:]):
        sizes[path.rpartition(".")[0]] += sizes[path]
    return Measure(sizes, tied, bools, wide_integers)


def _add_with_parents(sizes: dict[str, Any], name: str) -> None:
    parent = name.rpartition(".")[0]
    if name and parent not in sizes:
        _add_with_parents(sizes, parent)
    sizes[name] = 0


@functools.lru_cache(maxsize=None)
def _width(dtype: Any) -> Any:
    if isinstance(dtype, str):
        dtype = getattr(torch, dtype.replace("torch.", ""))
    # accelerate's own dtypes, such as INT4, have no tensors.
    if not isinstance(dtype, torch.dtype):
        return dtype_byte_size(dtype)
    return torch.empty(0, dtype=dtype, device="cpu").element_size()
