"""The frequencies of rotary position embeddings. Each type of scaling slows some of them down by its factor."""

from __future__ import annotations

import math
from typing import Any, Mapping, NamedTuple

import torch

from hfpatch.bugs.transformers.later_files._rope import type_of


class Rope(NamedTuple):
    width: int
    theta: float
    longest: int  # max_position_embeddings
    scaling: Mapping[str, Any]

    @property
    def trained_on(self) -> int:
        return self.scaling.get("original_max_position_embeddings") or self.longest

    @property
    def factor(self) -> float:
        return self.scaling.get("factor") or self.longest / self.trained_on


def inverse(rope: Rope) -> torch.Tensor:
    plain, kind = _plain(rope.width, rope.theta), type_of(rope.scaling)
    if kind == "linear":
        return plain / rope.factor
    if kind not in ("llama3", "yarn"):
        return plain
    slowed = (_slowed_by_llama3(rope, plain) if kind == "llama3" else _slowed_by_yarn(rope)).clamp(0, 1)
    return plain * (1 - slowed) + plain / rope.factor * slowed


def stretched(rope: Rope, length: int) -> torch.Tensor:
    """Dynamic NTK scaling."""
    growth = 1 + rope.factor * (length / rope.longest - 1)
    return _plain(rope.width, rope.theta * growth ** (rope.width / (rope.width - 2)))


def attention_factor(rope: Rope) -> float:
    """By which YaRN multiplies cos and sin."""
    if type_of(rope.scaling) != "yarn":
        return 1.0
    if rope.scaling.get("attention_factor") is not None:
        return rope.scaling["attention_factor"]
    step = math.log(max(rope.factor, 1)) / 10
    above, below = rope.scaling.get("mscale"), rope.scaling.get("mscale_all_dim")
    return (1 + above * step) / (1 + below * step) if above and below else 1 + step


def _plain(width: int, theta: float) -> torch.Tensor:
    return 1 / theta ** (torch.arange(0, width, 2, dtype=torch.float32, device="cpu") / width)


def _slowed_by_llama3(rope: Rope, plain: torch.Tensor) -> torch.Tensor:
    """By the number of turns that a frequency makes in a text of the original length."""
    turns = plain * rope.trained_on / math.tau
    few, many = rope.scaling["low_freq_factor"], rope.scaling["high_freq_factor"]
    return (many - turns) / (many - few) if many != few else (turns < few).float()


def _slowed_by_yarn(rope: Rope) -> torch.Tensor:
    """By a frequency's place between the one that makes beta_fast turns and the one that makes beta_slow."""

    def place(turns: float) -> float:
        return rope.width / 2 * math.log(rope.trained_on / (turns * math.tau), rope.theta)

    first, last = place(rope.scaling.get("beta_fast") or 32), place(rope.scaling.get("beta_slow") or 1)
    if rope.scaling.get("truncate", True):
        first, last = math.floor(first), math.ceil(last)
    first, last = max(first, 0), min(last, rope.width - 1)
    return (torch.arange(rope.width // 2, dtype=torch.float32, device="cpu") - first) / (last - first or 0.001)
