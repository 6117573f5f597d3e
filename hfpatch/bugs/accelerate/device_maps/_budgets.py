"""`max_memory` in bytes."""

from __future__ import annotations

from typing import Any, Mapping

from accelerate.utils import modeling

# During a load that plans by itself: whether a plan that needs the disk will run.


def in_bytes(max_memory: Any) -> dict[Any, float]:
    """GPUs first. get_max_memory() would repeat its warnings about a dict that the planner has seen already."""
    given = modeling.get_max_memory() if max_memory is None else max_memory
    order = {"cpu": 1, "disk": 2}
    devices = sorted(given, key=lambda device: (order.get(device, 0), device if isinstance(device, int) else 0))
    convert = modeling.convert_file_size_to_int
    return {each: convert(given[each]) if isinstance(given[each], str) else given[each] for each in devices}


def gpus_of(budgets: Mapping[Any, float]) -> list[int]:
    """Those that may hold anything."""
    return sorted(device for device, size in budgets.items() if isinstance(device, int) and size > 0)
