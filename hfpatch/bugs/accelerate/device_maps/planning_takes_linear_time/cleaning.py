"""clean_device_map(), without a search through the whole map for each module."""

from __future__ import annotations

from typing import Any


def join_entries(device_map: dict[str, Any], name: str, below: list[str]) -> None:
    """Replaces the entries `below` a module by one, if they agree. That one goes last, as it does in accelerate."""
    if len(below) > 1 and len({device_map[each] for each in below}) == 1:
        device = device_map[below[0]]
        for each in below:
            del device_map[each]
        device_map[name] = device
        return
    children: dict[str, list[str]] = {}
    for each in below:
        end = each.find(".", len(name) + 1)
        children.setdefault(each if end < 0 else each[:end], []).append(each)
    # The order decides the main device. This set has that of accelerate's own, which is filled one by one.
    for child in set(iter(children)):
        if len(children[child]) > 1:
            join_entries(device_map, child, [each for each in children[child] if each != child])
