"""Data sets and small classes that training scripts import."""

from __future__ import annotations

import dataclasses
import enum
import json
import math
from pathlib import Path
from typing import Any, Iterator

import torch
from torch.utils.data import Dataset, Sampler


class TextDataset(Dataset):
    """A file's tokens in blocks of one length. It writes no cache file."""

    def __init__(
        self, tokenizer: Any, file_path: str, block_size: int, overwrite_cache: bool = False, cache_dir: Any = None
    ) -> None:
        from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names.tokenizer_members import framed

        size = block_size - tokenizer.num_special_tokens_to_add(pair=False)
        ids = tokenizer.convert_tokens_to_ids(tokenizer.tokenize(_text_of(file_path)))
        self.examples = [framed(tokenizer, ids[end - size : end]) for end in range(size, len(ids) + 1, size)]

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Any:
        return torch.tensor(self.examples[index])


class LineByLineTextDataset(Dataset):
    def __init__(self, tokenizer: Any, file_path: str, block_size: int) -> None:
        lines = [line for line in _text_of(file_path).splitlines() if line.strip()]
        encoded = tokenizer(lines, truncation=True, max_length=block_size)["input_ids"]
        self.examples = [{"input_ids": torch.tensor(ids)} for ids in encoded]

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Any:
        return self.examples[index]


def _text_of(file_path: str) -> str:
    if not Path(file_path).is_file():
        raise ValueError(f"{file_path} is not a file")
    return Path(file_path).read_text(encoding="utf-8")


@dataclasses.dataclass
class InputExample:
    guid: str
    text_a: str
    text_b: str | None = None
    label: str | None = None

    def to_json_string(self) -> str:
        return f"{json.dumps(dataclasses.asdict(self), indent=2)}\n"


@dataclasses.dataclass(frozen=True)
class InputFeatures:
    input_ids: list[int]
    attention_mask: list[int] | None = None
    token_type_ids: list[int] | None = None
    label: float | None = None

    def to_json_string(self) -> str:
        return f"{json.dumps(dataclasses.asdict(self))}\n"


class SequentialDistributedSampler(Sampler):
    """Gives each rank one stretch of the data. The last is filled up from the start."""

    def __init__(
        self, dataset: Any, num_replicas: int | None = None, rank: int | None = None, batch_size: int | None = None
    ) -> None:
        self.dataset, self.batch_size = dataset, batch_size
        self.num_replicas = torch.distributed.get_world_size() if num_replicas is None else num_replicas
        self.rank = torch.distributed.get_rank() if rank is None else rank
        self.num_samples = math.ceil(len(dataset) / (self.num_replicas * (batch_size or 1))) * (batch_size or 1)
        self.total_size = self.num_samples * self.num_replicas

    def __iter__(self) -> Iterator[int]:
        start, count = self.rank * self.num_samples, len(self.dataset)
        return (index % count for index in range(start, start + self.num_samples))

    def __len__(self) -> int:
        return self.num_samples


class ShardedDDPOption(str, enum.Enum):
    SIMPLE = "simple"
    ZERO_DP_2 = "zero_dp_2"
    ZERO_DP_3 = "zero_dp_3"
    OFFLOAD = "offload"
    AUTO_WRAP = "auto_wrap"
