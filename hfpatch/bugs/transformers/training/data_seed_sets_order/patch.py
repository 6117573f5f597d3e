"""Trainer accepts data_seed, and shuffles without it."""

from __future__ import annotations

import itertools
from typing import Any, Iterator

import torch
from torch.utils.data import RandomSampler, Sampler
from transformers.trainer import Trainer
from transformers.trainer_callback import TrainerCallback
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import has_length

from hfpatch.patching.handle import Original, Patch


class _Epochs(TrainerCallback):
    """Counts as Trainer does. Whether set_epoch() reaches a sampler depends on the release of accelerate."""

    current = 0
    _next: int | None = None

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self._next = None

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._next is None:
            batches = len(kwargs["train_dataloader"]) if has_length(kwargs["train_dataloader"]) else 0
            self._next = state.global_step // max(batches // args.gradient_accumulation_steps, 1)
        self.current, self._next = self._next, self._next + 1


class _Seeded(Sampler):
    """The fixed releases' order. It is no RandomSampler, which accelerate would replace or seed anew."""

    def __init__(self, shuffler: Any, seed: int, epochs: _Epochs | None) -> None:
        self._shuffler, self._seed, self._epochs = shuffler, seed, epochs
        self._passes = itertools.count()

    def __len__(self) -> int:
        return len(self._shuffler)

    def __iter__(self) -> Iterator[int]:
        epoch = next(self._passes) if self._epochs is None else self._epochs.current
        self._shuffler.generator = torch.Generator().manual_seed(self._seed + epoch)
        yield from self._shuffler


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._get_train_sampler")
    def get_train_sampler(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        sampler = original(self, *args, **kwargs)
        if not _ignores_seed(self, sampler):
            return sampler
        patch.fired()
        epochs = next((each for each in self.callback_handler.callbacks if isinstance(each, _Epochs)), None)
        return _Seeded(sampler, self.args.data_seed, epochs)

    @patch.wrap("transformers.trainer:Trainer.train")
    def train(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        if self.args.data_seed is None:
            return original(self, *args, **kwargs)
        epochs = _Epochs()
        self.add_callback(epochs)
        try:
            return original(self, *args, **kwargs)
        finally:
            self.pop_callback(epochs)


def detect(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._get_train_sampler")
    def get_train_sampler(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        sampler = original(self, *args, **kwargs)
        if _ignores_seed(self, sampler) and self.args.data_seed != self.args.seed:
            patch.met()
        return sampler


def _ignores_seed(trainer: Trainer, sampler: Any) -> bool:
    unseeded = type(sampler) in (RandomSampler, LengthGroupedSampler) and sampler.generator is None
    return unseeded and trainer.args.data_seed is not None
