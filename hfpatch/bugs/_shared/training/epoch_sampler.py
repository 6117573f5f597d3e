"""The order of accelerate's seedable sampler, for the releases that lack it."""

from __future__ import annotations

import copy
from typing import Any, Iterator

import torch
from torch.utils.data import Sampler


class EpochSampler(Sampler):
    """Shuffles with a seed plus the epoch. It is no RandomSampler, which accelerate would replace or seed anew."""

    def __init__(self, shuffler: Any, seed: int) -> None:
        self.shuffler, self.seed, self.epoch = shuffler, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __getattr__(self, name: str) -> Any:
        """A script may read the sampler's settings. With a `generator`, accelerate would seed it anew."""
        if name in ("shuffler", "generator") or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.shuffler, name)

    def __len__(self) -> int:
        return len(self.shuffler)

    def __iter__(self) -> Iterator[int]:
        yield from self._of_this_epoch()
        self.epoch += 1

    def _of_this_epoch(self) -> Any:
        shuffler = copy.copy(self.shuffler)
        # A script may have given this sampler a generator of its own since.
        shuffler.generator = vars(self).get("generator") or torch.Generator().manual_seed(self.seed + self.epoch)
        return shuffler

    def __deepcopy__(self, memo: dict[int, Any]) -> EpochSampler:
        duplicate = EpochSampler(self.shuffler, self.seed)
        duplicate.__dict__.update(copy.deepcopy(vars(self), memo))
        return duplicate

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle loads without hfpatch. It has this epoch's order, where torch can pickle a generator."""
        plain = self._of_this_epoch() if "__reduce__" in vars(torch.Generator) else self.shuffler
        return copy.copy, (plain,)
