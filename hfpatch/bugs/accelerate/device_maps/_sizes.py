"""The bytes that each tensor and module takes once it is loaded."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Any, Mapping, NamedTuple

import torch
from accelerate.utils.modeling import dtype_byte_size

from hfpatch.bugs._shared.modules import NamedModules
from hfpatch.bugs.accelerate._tied_weights import Sameness
from hfpatch.bugs.accelerate._version import RELEASE


class Measure(NamedTuple):
    sizes: defaultdict[str, Any]  # by name; whole numbers, except under a dtype of less than a byte
    miscounted: dict[str, Any]  # by a tensor's name: the bytes that the installed version counts too few, or too many


def measure(
    modules: NamedModules,
    dtype: Any,
    special_dtypes: Mapping[str, Any] | None,
    buffers_only: bool = False,
    as_installed: bool = False,
) -> Measure:
    """A tied tensor counts under its first name, and names come in the order that accelerate gives them.

    `as_installed` gives the sizes with the installed version's mistakes, which its planner was written for.
    """
    ceiling = float("inf") if dtype is None else _width(dtype)
    special = special_dtypes or {}
    sizes: defaultdict[str, Any] = defaultdict(int)
    miscounted: dict[str, Any] = {}
    widths: dict[torch.dtype, tuple[Any, Any]] = {}
    first_of = Sameness().first_of
    for slot in ("_buffers",) if buffers_only else ("_parameters", "_buffers"):
        seen = set()
        for prefix, module in modules:
            for name, tensor in getattr(module, slot).items():
                if tensor is None or id(tensor) in seen:
                    continue
                seen.add(id(tensor))
                path = f"{prefix}.{name}" if prefix else name
                if path in special:
                    width = counted = _width(special[path])
                else:
                    own = tensor.dtype
                    width, counted = widths.get(own) or widths.setdefault(own, _widths(tensor, ceiling))
                count, is_second = tensor.numel(), first_of(tensor) is not tensor
                if is_second or width != counted:
                    miscounted[path] = count * ((0 if is_second else width) - counted)
                    if is_second and not as_installed:
                        continue
                if prefix not in sizes:
                    _add_with_parents(sizes, prefix)
                sizes[path] = count * (counted if as_installed else width)
    # Parents come before their children, so one pass backwards sums the tree.
    for path in reversed(list(sizes)[1:]):
        sizes[path.rpartition(".")[0]] += sizes[path]
    return Measure(sizes, miscounted)


def _widths(tensor: torch.Tensor, ceiling: Any) -> tuple[Any, Any]:
    """The bytes that an element takes once it is loaded, and those that the installed version counts."""
    own, size = tensor.dtype, tensor.element_size()
    if own.is_floating_point or own.is_complex:
        return min(size, ceiling), min(size, ceiling)
    counted = 1 / 8 if own is torch.bool else size  # loading never casts these
    return size, counted if RELEASE >= (0, 27) else min(counted, ceiling)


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
