"""accelerate takes the splitting of a checkpoint from a huggingface_hub that is newer than the one it asks for."""

from __future__ import annotations

from typing import Any, NamedTuple

from hfpatch.bugs._shared.removed_names.sharding import split
from hfpatch.patching.handle import Patch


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
    parts, total = split(state_dict, max_shard_size, as_the_hub=True)
    shards = [list(each) for each in parts]
    suffixes = [f"-{number:05d}-of-{len(shards):05d}" for number in range(1, len(shards) + 1)]
    files = [filename_pattern.format(suffix=each) for each in (suffixes if len(shards) > 1 else [""])]
    places = {name: file for file, names in zip(files, shards) for name in names}
    return Shards(len(shards) > 1, {"total_size": total}, dict(zip(files, shards)), places)


def apply(patch: Patch) -> None:
    patch.add("huggingface_hub:split_torch_state_dict_into_shards", split_into_shards, only_for="accelerate")
