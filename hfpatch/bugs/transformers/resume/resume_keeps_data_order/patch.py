"""A Trainer that resumes inside an epoch shuffles that epoch anew, so it repeats some samples and misses others.

The order came from the random state at the epoch's start, which no checkpoint holds. Trainer tries to
replay its way there, and any other draw defeats that. So the checkpoint gets that state, under one more key.
"""

from __future__ import annotations

import itertools
import os
from typing import Any, Iterator

import torch
from torch.utils.data import DataLoader, Sampler
from transformers.trainer import Trainer
from transformers.trainer_callback import CallbackHandler

from hfpatch.bugs._shared.training import random_states
from hfpatch.bugs._shared.training.data_loaders import batch_samplers, is_a, sampler_of
from hfpatch.bugs.transformers._loop import (
    after_checkpoint,
    first_place,
    in_use,
    on_epoch_begin,
    on_run_begin,
    on_train_begin,
    overheard_lengths,
)
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.resume.resume_keeps_data_order import generators
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

_KEY = "data_order"
_STOCK_SAMPLERS = ("torch.", "transformers.", "accelerate.")  # these draw from `generator` alone


class _Run:
    """One call of train()."""

    def __init__(self, checkpoint: str | None) -> None:
        self.checkpoint, self.started = checkpoint, False
        self.setting: dict[str, int] = {}  # with another seed or another number of batches, the order is another
        self.generator: torch.Generator | None = None
        self.epoch_began_with: torch.Tensor | None = None
        # For a sampler of the user's: the global generators that it drew this epoch's order from, as they were then.
        self.has_custom_sampler = False
        self.awaited_sampler: int | None = None
        self.others: dict[str, Any] = {}
        self.others_to_restore: dict[str, Any] = {}


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "_load_rng_state"), "Trainer restores its random state in another way")
    # Kept off the Trainer and its state, which get pickled.
    runs: WeakMap[CallbackHandler, _Run] = WeakMap()
    checkpoints: WeakMap[CallbackHandler, str | None] = WeakMap()
    length_of = overheard_lengths(patch)

    def begin_run(trainer: Trainer, checkpoint: str | None) -> None:
        checkpoints[trainer.callback_handler] = checkpoint

    def begin_training(event: Call) -> None:
        runs[event.self] = _Run(checkpoints.pop(event.self, None))

    def begin_epoch(event: Call) -> None:
        run = runs.get(event.self)
        if run is None:
            return
        if not run.started or run.has_custom_sampler:
            loader = in_use(event, "train_dataloader")
            batches = length_of(loader)
            if batches is None:
                return
            sampler = sampler_of(loader)
            if sampler is None:  # a batch sampler that shuffles by itself
                sampler = batch_samplers(loader)[-1]
        if not run.started:
            run.started, run.generator = True, _generator_of(sampler)
            run.has_custom_sampler = not type(sampler).__module__.startswith(_STOCK_SAMPLERS)
            run.setting = {"seed": event.args.seed, "batches": batches or 0}
            if run.checkpoint:
                resume(run, loader, event.args, *first_place(event, batches or 0))
        if run.generator is not None and not (run.checkpoint and run.epoch_began_with is not None):
            run.epoch_began_with = run.generator.get_state()
        run.checkpoint = None
        if run.has_custom_sampler and order_drawing.attach(sampler):
            run.awaited_sampler = id(sampler)

    def resume(run: _Run, loader: DataLoader, args: Any, epoch: int, batches_done: int) -> None:
        skips = not args.ignore_data_skip
        if skips and RELEASE < (4, 38):
            catch_up(loader, epoch)
        file = _random_states_file(run.checkpoint or "", args)
        if not file or (run.generator is None and not run.has_custom_sampler):
            return
        try:
            saved = random_states.read(file)
        except random_states.FILE_ERRORS as error:  # Trainer reads it too, in its own way
            patch.warn_once(f"cannot read {file}: {error}")
            return
        if run.generator is torch.default_generator and not (skips and batches_done):
            run.epoch_began_with = saved["cpu"]  # Trainer is about to restore that
            return
        order = saved.get(_KEY, {})
        if not order and not run.has_custom_sampler and skips and epoch and batches_done:
            patch.warn_once(f"{file} does not hold this epoch's order, so it may not be the same as before")
        if skips and order.get("epoch") == epoch and order.get("setting", run.setting) == run.setting:
            rewind(run, order)

    def catch_up(loader: DataLoader, epoch: int) -> None:
        """Early Trainers do not tell the loader the epoch, by which accelerate's own sampler shuffles."""
        sampler = sampler_of(loader)
        if is_a(sampler, "SeedableRandomSampler") and loader.iteration != epoch:
            before = sampler.epoch
            loader.set_epoch(epoch)
            if sampler.epoch != before:
                patch.fired()

    def rewind(run: _Run, order: dict[str, Any]) -> None:
        """Trainer puts the global generators into the checkpoint's own state again after the first batch."""
        run.others_to_restore = order.get("others", {})
        if (
            run.generator is not None
            and "state" in order
            and not torch.equal(run.generator.get_state(), order["state"])
        ):
            run.generator.set_state(order["state"])
            patch.fired()

    def draw_order(call: Call) -> Iterator[Any]:
        run = next((each for each in runs.values() if each.awaited_sampler == id(call.self)), None)
        if run is None:
            return call.proceed()
        run.awaited_sampler = None
        if generators.moved_since(run.others_to_restore):
            generators.restore(run.others_to_restore)
            patch.fired()
        before, run.others_to_restore = generators.read_all(), {}
        indices = call.proceed()
        first = list(itertools.islice(indices, 1))  # a generator function draws only now
        run.others = generators.moved_since(before)
        return itertools.chain(first, indices)

    def save_order(trainer: Trainer, folder: str) -> None:
        run, file = runs.get(trainer.callback_handler), _random_states_file(folder, trainer.args)
        if run is None or file is None:
            return
        epoch, inside = divmod(trainer.state.epoch or 0, 1)
        order: dict[str, Any] = {"others": run.others} if inside and run.others else {}
        generator, is_global = run.generator, run.generator is torch.default_generator
        if generator is not None and not (is_global and (run.has_custom_sampler or not inside)):
            order["state"] = run.epoch_began_with if inside else generator.get_state()
        if order:
            random_states.add(patch, file, _KEY, {"epoch": int(epoch), "setting": run.setting, **order})

    order_drawing = patch.wrap_override(Sampler, "__iter__", draw_order)
    on_run_begin(patch, begin_run)
    on_train_begin(patch, begin_training)
    on_epoch_begin(patch, begin_epoch)
    after_checkpoint(patch, save_order)


def _generator_of(sampler: Any) -> torch.Generator | None:
    """The one that the sampler names as the source of each epoch's order, if any."""
    if not hasattr(sampler, "generator") or is_a(sampler, "SeedableRandomSampler"):
        return None
    generator = sampler.generator or torch.default_generator
    return generator if isinstance(generator, torch.Generator) else None


def _random_states_file(checkpoint: str, args: Any) -> str | None:
    """None for a checkpoint that holds only the model."""
    file = os.path.join(checkpoint, f"rng_state_{args.process_index}.pth" if args.world_size > 1 else "rng_state.pth")
    return file if os.path.isfile(file) else None
