"""accelerate takes the splitting of a checkpoint from a huggingface_hub that is newer than the one it asks for."""

from __future__ import annotations

from typing import Any, NamedTuple

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.loans import lend


class Shards(NamedTuple):
    is_sharded: bool
    metadata: dict[str, int]
    filename_to_tensors: dict[str, list[str]]
    tensor_to_filename: dict[str, str]


def split_into_shards(
    state_dict: dict[str, Any],
    *,
    filename_pattern: str = "model{suffix}.safetensors",
    max_shard_size: int | str = "5GB",
) -> Shards:
    """Tensors that share their memory stay together, and count once. One that is too large gets a shard of its own."""
    from accelerate.utils.modeling import convert_file_size_to_int, id_tensor_storage

    limit = convert_file_size_to_int(max_shard_size)
    groups: dict[Any, list[str]] = {}
    for name, tensor in state_dict.items():
        if not isinstance(tensor, str):  # bitsandbytes keeps text there
            groups.setdefault(id_tensor_storage(tensor), []).append(name)
    shards: list[list[str]] = []
    filling: list[str] = []
    filled = total = 0
    for (_, _, size), names in groups.items():
        total += size
        if size > limit:
            shards.append(names)
            continue
        if filled + size > limit:
            shards.append(filling)
            filling, filled = [], 0
        filling += names
        filled += size
    shards += [filling] if filling or not shards else []
    suffixes = [f"-{number:05d}-of-{len(shards):05d}" for number in range(1, len(shards) + 1)]
    files = [filename_pattern.format(suffix=each) for each in (suffixes if len(shards) > 1 else [""])]
    places = {name: file for file, names in zip(files, shards) for name in names}
    return Shards(len(shards) > 1, {"total_size": total}, dict(zip(files, shards)), places)


def apply(patch: Patch) -> None:
    lend(patch, "accelerate", "huggingface_hub", {"split_torch_state_dict_into_shards": split_into_shards})
