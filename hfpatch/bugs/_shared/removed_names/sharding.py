"""Splits a state dict into files: for the shard_checkpoint() that has been removed, and where the hub is too old."""

from __future__ import annotations

import os
from typing import Any

_UNITS = {"KB": 10**3, "MB": 10**6, "GB": 10**9, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30}


def shard_checkpoint(
    state_dict: dict[str, Any], max_shard_size: int | str = "10GB", weights_name: str = "pytorch_model.bin"
) -> tuple[dict[str, dict[str, Any]], dict[str, Any] | None]:
    """The shards by file name, and their index if there are several. Tied weights stay in one, and count once."""
    shards, total = split(state_dict, max_shard_size)
    if len(shards) == 1:
        return {weights_name: shards[0]}, None
    stem, suffix = os.path.splitext(weights_name)
    files = {f"{stem}-{number:05d}-of-{len(shards):05d}{suffix}": shard for number, shard in enumerate(shards, 1)}
    places = {name: file for file, shard in files.items() for name in shard}
    return files, {"metadata": {"total_size": total}, "weight_map": places}


def split(state_dict: dict[str, Any], most: int | str, as_the_hub: bool = False) -> tuple[list[dict[str, Any]], int]:
    """The shards, and their bytes. The hub counts whole storages, and fills on beside a tensor that is too large."""
    limit, used, total = _bytes(most), 0, 0
    shards: list[dict[str, Any]] = [{}]
    homes: dict[object, dict[str, Any]] = {}
    for name, weight in state_dict.items():
        if isinstance(weight, str):  # old bitsandbytes keeps a format's name there
            continue
        storage = name if weight.is_meta else (weight.device, weight.untyped_storage().data_ptr())
        if storage not in homes:
            size = weight.untyped_storage().nbytes() if as_the_hub else weight.numel() * weight.element_size()
            total += size
            if as_the_hub and size > limit:
                shards.insert(-1, homes.setdefault(storage, {}))
            else:
                if shards[-1] and used + size > limit:
                    shards.append({})
                    used = 0
                homes[storage], used = shards[-1], used + size
        homes[storage][name] = weight
    return [each for each in shards if each] or [{}], total


def _bytes(size: int | str) -> float:
    if not isinstance(size, str):
        return size
    digits = size.upper().rstrip("KMGIB")
    if size.upper()[len(digits) :] not in _UNITS:
        raise ValueError(f"{size!r} is not a size such as '5GB'")
    in_bits = size.endswith("b") and "I" not in size.upper()
    return float(digits) * _UNITS[size.upper()[len(digits) :]] / (8 if in_bits else 1)
