"""Trainer asks for a shuffle that follows from the seed and the epoch, which an older Accelerator() does not offer."""

from __future__ import annotations

import copy
import inspect
from typing import Any

import accelerate.data_loader
import torch
from accelerate import Accelerator
from torch.utils.data import RandomSampler

from hfpatch.bugs._shared.training.data_loaders import batch_samplers, sampler_of
from hfpatch.bugs._shared.training.epoch_sampler import EpochSampler
from hfpatch.bugs.accelerate._prepare import PREPARE_LOADER, Prepare
from hfpatch.patching.handle import Call, Patch

_OPTION = "use_seedable_sampler"


class _SetEpoch:
    """For a loader that has no such method. A pickle of the loader loads without hfpatch, and gets one that is idle."""

    def __init__(self, sampler: EpochSampler) -> None:
        self._sampler = sampler

    def __call__(self, epoch: int) -> None:
        self._sampler.set_epoch(epoch)

    def __deepcopy__(self, memo: dict[int, Any]) -> _SetEpoch:
        return _SetEpoch(copy.deepcopy(self._sampler, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, ({}, "get")


def apply(patch: Patch) -> None:
    patch.only_if(_OPTION not in inspect.signature(Accelerator.__init__).parameters, "Accelerator() has the argument")

    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True)
    def init(call: Call) -> None:
        wanted = call.get(_OPTION)
        call.without(_OPTION).proceed()
        if wanted is not None:
            patch.fired()
            setattr(call.self, _OPTION, wanted)
            if not wanted and hasattr(accelerate.data_loader, "SeedableRandomSampler"):
                patch.warn_once(f"{_OPTION}=False cannot be honoured: this accelerate decides that itself")

    @patch.wrap(PREPARE_LOADER, stage=Prepare.SAMPLER)
    def prepare_data_loader(call: Call) -> Any:
        loader = call.proceed()
        if getattr(call.self, _OPTION, False) and isinstance(sampler_of(loader), RandomSampler):
            holder = batch_samplers(loader)[-1]
            given = holder.sampler  # on accelerate 0.24 and 0.25, a subclass that seeds itself in another way
            plain = RandomSampler(given.data_source, given.replacement, given._num_samples)
            holder.sampler = EpochSampler(plain, torch.initial_seed())
            if not hasattr(loader, "set_epoch"):  # Trainer calls it where it exists, also after a resume
                loader.set_epoch = _SetEpoch(holder.sampler)
        return loader
