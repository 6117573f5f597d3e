"""Trainer asks for a shuffle that follows from the seed and the epoch, which an older Accelerator() does not offer."""

from __future__ import annotations

import inspect
from typing import Any, Iterator

import accelerate.data_loader
import torch
from accelerate import Accelerator
from torch.utils.data import RandomSampler

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.data_loaders import batch_samplers, sampler_of

_OPTION = "use_seedable_sampler"


class _EpochSampler(RandomSampler):
    """The order of accelerate 0.27.2 and later, on every rank."""

    hfpatch_counts_epochs = True  # for set-epoch-reaches-sampler

    def __init__(self, plain: RandomSampler) -> None:
        super().__init__(plain.data_source, plain.replacement, plain._num_samples, torch.Generator())
        self.initial_seed, self.epoch = torch.initial_seed(), 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        self.generator.manual_seed(self.initial_seed + self.epoch)
        yield from super().__iter__()
        self.epoch += 1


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

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_data_loader")
    def prepare_data_loader(call: Call) -> Any:
        loader = call.proceed()
        if getattr(call.self, _OPTION, False) and isinstance(sampler_of(loader), RandomSampler):
            holder = batch_samplers(loader)[-1]
            if not isinstance(holder.sampler, _EpochSampler):
                holder.sampler = _EpochSampler(holder.sampler)
            if not hasattr(loader, "set_epoch"):  # Trainer calls it where it exists, also after a resume
                loader.set_epoch = holder.sampler.set_epoch
        return loader
