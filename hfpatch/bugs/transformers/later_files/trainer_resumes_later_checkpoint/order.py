"""From 4.38, Trainer shuffles each epoch with a seed plus its number. A resumed run must see the rest of that order."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch.utils.data import DistributedSampler, RandomSampler
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import resumes
from hfpatch.bugs.transformers._seeded_order import seed_order
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.checkpoint import Checkpoint
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def keep_order(patch: Patch) -> Callable[[Trainer], int | None]:
    """Returns a function that gives the seed which a Trainer has taken over."""
    seeds: WeakMap[Trainer, int | None] = WeakMap()

    def seed_for(trainer: Trainer, folder: str | None) -> int | None:
        seeds[trainer] = _seed(trainer, Checkpoint(folder)) if folder else None
        return seeds[trainer]

    def get_train_sampler(call: Call) -> Any:
        """These versions seed it themselves. Several ranks share out the same order as later, given its seed."""
        sampler, seed = call.proceed(), seeds.get(call.self)
        if seed is not None and type(sampler) is RandomSampler:
            sampler.generator = None
        if seed is not None and type(sampler) is DistributedSampler:
            sampler.seed = seed
        return sampler

    seed_order(patch, resumes, seed_for)
    if RELEASE < (4, 31):
        patch.wrap("transformers.trainer:Trainer._get_train_sampler", stage=Nesting.INNER)(get_train_sampler)
    return seeds.get


def _seed(trainer: Trainer, checkpoint: Checkpoint) -> int | None:
    """None where this version finds the order by itself, or no seed gives it."""
    args = trainer.args
    if "seed" in checkpoint.note:
        return checkpoint.note["seed"]
    if checkpoint.version <= RELEASE or not checkpoint.shuffles_by_seed or args.group_by_length:
        return None
    if args.data_seed is not None and (
        checkpoint.version >= (4, 46) or (checkpoint.folder / "data_seed.txt").is_file()
    ):
        return args.data_seed
    if getattr(getattr(trainer, "accelerator", None), "use_seedable_sampler", False):
        return None
    return torch.initial_seed() if args.world_size == 1 else args.seed
