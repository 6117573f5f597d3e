"""Gives Trainer's shuffle the order of a seed plus the epoch, as later versions have it."""

from __future__ import annotations

from typing import Any, Callable

from torch.utils.data import RandomSampler
from transformers.trainer import Trainer
from transformers.trainer_pt_utils import LengthGroupedSampler

from hfpatch.bugs._shared.training.epoch_sampler import EpochSampler
from hfpatch.bugs.transformers._loop import (
    Concerns,
    Role,
    around_attempts,
    first_place,
    hook_in_training,
    in_use,
    on_epoch_begin,
    overheard_lengths,
)
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


class _Run:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.samplers: list[EpochSampler] = []
        self.epoch: int | None = None  # whether set_epoch() reaches a sampler depends on the version of accelerate


def seed_order(
    patch: Patch, concerns: Concerns, seed_for: Callable[[Trainer, str | None], int | None]
) -> Callable[[Trainer], int | None]:
    """`seed_for` gets the checkpoint too. Returns a function that gives the seed which a Trainer's order has now."""
    runs: WeakMap[Any, _Run] = WeakMap()
    length_of = overheard_lengths(patch)

    def attempt(call: Call) -> Any:
        seed, handler = seed_for(call.self, call.resume_from_checkpoint), call.self.callback_handler
        if seed is None:
            return call.proceed()
        runs[handler] = _Run(seed)
        patch.wake()
        try:
            return call.proceed()
        finally:
            del runs[handler]

    def get_train_sampler(call: Call) -> Any:
        """Outside an override, which may have given Trainer's sampler a generator of its own."""
        sampler, run = call.proceed(), runs.get(getattr(call.self, "callback_handler", call.self))
        if run is None or type(sampler) not in (RandomSampler, LengthGroupedSampler) or sampler.generator is not None:
            return sampler
        patch.fired()
        run.samplers.append(EpochSampler(sampler, run.seed))
        return run.samplers[-1]

    def begin_epoch(event: Call) -> None:
        run = runs.get(event.self)
        if run is not None:
            batches = length_of(in_use(event, "train_dataloader")) or 0
            run.epoch = first_place(event, batches)[0] if run.epoch is None else run.epoch + 1
            for sampler in run.samplers:
                sampler.epoch = run.epoch

    def seed_of(trainer: Trainer) -> int | None:
        run = runs.get(trainer.callback_handler)
        return run.seed if run is not None and run.samplers else None

    around_attempts(patch, Role.OBSERVER, attempt, concerns)
    hook_in_training(patch, "_get_train_sampler", Role.OBSERVER, get_train_sampler, concerns)
    on_epoch_begin(patch, begin_epoch, Nesting.OUTER, dormant=True)
    return seed_of
