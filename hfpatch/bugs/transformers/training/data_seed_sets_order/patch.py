"""Trainer accepts data_seed, and shuffles without it."""

from __future__ import annotations

import itertools
import weakref
from typing import Any, Iterator

import torch
from torch.utils.data import RandomSampler, Sampler
from transformers.trainer import Trainer
from transformers.trainer_callback import CallbackHandler
from transformers.trainer_pt_utils import LengthGroupedSampler

from hfpatch.bugs.transformers._loop import on_epoch_begin, on_train_begin, overheard_lengths, steps_per_epoch
from hfpatch.patching.handle import Call, Patch


class _Epochs:
    """Counts as Trainer does. Whether set_epoch() reaches a sampler depends on the version of accelerate."""

    current: int | None = None


class _Seeded(Sampler):
    """The fixed versions' order. It is no RandomSampler, which accelerate would replace or seed anew."""

    def __init__(self, shuffler: Any, seed: int, epochs: _Epochs | None) -> None:
        self._shuffler, self._seed, self._epochs = shuffler, seed, epochs
        self._passes = itertools.count()

    def __len__(self) -> int:
        return len(self._shuffler)

    def __iter__(self) -> Iterator[int]:
        epoch = next(self._passes) if self._epochs is None else self._epochs.current or 0
        self._shuffler.generator = torch.Generator().manual_seed(self._seed + epoch)
        yield from self._shuffler


def apply(patch: Patch) -> None:
    counters: weakref.WeakKeyDictionary[CallbackHandler, _Epochs] = weakref.WeakKeyDictionary()
    length_of = overheard_lengths(patch)

    @patch.wrap("transformers.trainer:Trainer._get_train_sampler")
    def get_train_sampler(call: Call) -> Any:
        sampler, trainer = call.proceed(), call.self
        if not _ignores_seed(trainer, sampler):
            return sampler
        patch.fired()
        epochs = counters.setdefault(trainer.callback_handler, _Epochs()) if trainer.is_in_train else None
        return _Seeded(sampler, trainer.args.data_seed, epochs)

    def begin_training(event: Call) -> None:
        if event.self in counters:
            counters[event.self].current = None

    def begin_epoch(event: Call) -> None:
        epochs = counters.get(event.self)
        if epochs is not None and epochs.current is not None:
            epochs.current += 1
        elif epochs is not None:
            batches = length_of(event.self.train_dataloader) or 0
            epochs.current = event.state.global_step // steps_per_epoch(batches, event.args)

    on_train_begin(patch, begin_training)
    on_epoch_begin(patch, begin_epoch)


def detect(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._get_train_sampler")
    def get_train_sampler(call: Call) -> Any:
        sampler = call.proceed()
        if _ignores_seed(call.self, sampler) and call.self.args.data_seed != call.self.args.seed:
            patch.met()
        return sampler


def _ignores_seed(trainer: Trainer, sampler: Any) -> bool:
    unseeded = type(sampler) in (RandomSampler, LengthGroupedSampler) and sampler.generator is None
    return unseeded and trainer.args.data_seed is not None
