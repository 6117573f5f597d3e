"""The frequencies of rotary position embeddings. Each type of scaling slows some of them down by its factor."""

import math
from dataclasses import dataclass
from typing import Any, Mapping

import torch

from hfpatch.bugs.transformers.later_files._rope import type_of


@dataclass(frozen=True)
class Rope:
    width: int
    theta: float
    longest: int  # max_position_embeddings
    scaling: Mapping[str, Any]

    @property
    def trained_on(self) -> int:
        return self.scaling.get("original_max_position_embeddings") or self.longest

    @property
    def switches_at(self) -> int:
        return self.trained_on if type_of(self.scaling) == "longrope" else self.longest

    @property
    def factor(self) -> float:
        return self.scaling.get("factor") or self.longest / self.trained_on


def inverse(rope: Rope) -> torch.Tensor:
    plain, kind = _plain(rope.width, rope.theta), type_of(rope.scaling)
    if kind == "linear":
        return plain / rope.factor
    if kind == "longrope":
        return plain / plain.new_tensor(rope.scaling["short_factor"])
    if kind not in ("llama3", "yarn"):
        return plain
    slowed = (_slowed_by_llama3(rope, plain) if kind == "llama3" else _slowed_by_yarn(rope)).clamp(0, 1)
    return plain * (1 - slowed) + plain / rope.factor * slowed


def for_length(rope: Rope, length: Any) -> Any:
    """Of the two types that depend on it. `length` is a tensor of one float, or a proxy for that."""
    powers = length.new_tensor([each / rope.width for each in range(0, rope.width, 2)])
    if type_of(rope.scaling) == "longrope":
        short, long = (length.new_tensor(list(rope.scaling[f"{each}_factor"])) for each in ("short", "long"))
        return 1 / (long.where(length > rope.trained_on, short) * (length.new_tensor(float(rope.theta)) ** powers))
    growth = (1 + rope.factor * (length / rope.longest - 1)).clamp(min=1)
    return 1 / (rope.theta * growth ** (rope.width / (rope.width - 2))) ** powers


def attention_factor(rope: Rope) -> float:
    """By which cos and sin are multiplied."""
    if type_of(rope.scaling) not in ("yarn", "longrope"):
        return 1.0
    if rope.scaling.get("attention_factor") is not None:
        return rope.scaling["attention_factor"]
    if type_of(rope.scaling) == "longrope":
        return math.sqrt(1 + math.log(max(rope.factor, 1), rope.trained_on))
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
