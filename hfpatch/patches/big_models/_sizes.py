"""The bytes that each tensor and module takes once it is loaded."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Any, Mapping, NamedTuple

import torch
from accelerate.utils.modeling import dtype_byte_size

from hfpatch.patches.big_models._ties import NamedModules, Sameness


class Measure(NamedTuple):
    sizes: defaultdict[str, Any]  # by name; whole numbers, except under a dtype of less than a byte
    parameters: int  # how many distinct ones were counted
    undercounted: bool  # whether the installed release counts some tensor too low


def measure(
    modules: NamedModules,
    dtype: Any,
    special_dtypes: Mapping[str, Any] | None,
    buffers_only: bool = False,
    shrinks_integers: bool = False,
) -> Measure:
    """A tied tensor counts under its first name, and names come in the order that accelerate gives them."""
    ceiling = float("inf") if dtype is None else _width(dtype)
    special = special_dtypes or {}
    sizes: defaultdict[str, Any] = defaultdict(int)
    same = Sameness()
    counted: dict[str, set[int]] = {"_parameters": set(), "_buffers": set()}
    undercounted = False
    for slot in ("_buffers",) if buffers_only else counted:
        seen = counted[slot]
        for prefix, module in modules:
            for name, tensor in getattr(module, slot).items():
                if tensor is None:
                    continue
                identity = id(same(tensor))
                if identity in seen:
                    continue
                seen.add(identity)
                path = f"{prefix}.{name}" if prefix else name
                width = tensor.element_size()
                if path in special:
                    width = _width(special[path])
                elif tensor.is_floating_point() or tensor.is_complex():
                    width = min(width, ceiling)
                else:  # loading never casts these
                    undercounted |= tensor.dtype is torch.bool or (shrinks_integers and width > ceiling)
                if prefix not in sizes:
                    _add_with_parents(sizes, prefix)
                sizes[path] = tensor.numel() * width
    # Parents come before their children, so one pass backwards sums the tree.
    for path in reversed(list(sizes)[1:]):
        sizes[path.rpartition(".")[0]] += sizes[path]
    return Measure(sizes, len(counted["_parameters"]), undercounted)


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
