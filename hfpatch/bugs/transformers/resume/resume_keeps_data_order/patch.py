"""A Trainer that resumes inside an epoch shuffles that epoch anew, so it repeats some samples and misses others.

The order came from the random state at the epoch's start, which no checkpoint holds. Trainer tries to
replay its way there, and any other draw defeats that. So the checkpoint gets that state, under one more key.
"""

from __future__ import annotations

import os
import weakref
from typing import Any

import torch
from torch.utils.data import DataLoader
from transformers.trainer import Trainer
from transformers.trainer_callback import CallbackHandler
from transformers.trainer_utils import has_length

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers import random_states
from hfpatch.patching.helpers.data_loaders import is_a, sampler_of
from hfpatch.patching.legacy import argument

_KEY = "data_order"


class _Run:
    """One call of train()."""

    def __init__(self, checkpoint: str | None) -> None:
        self.checkpoint, self.started = checkpoint, False
        self.generator: torch.Generator | None = None
        self.epoch_began_with: torch.Tensor | None = None


def apply(patch: Patch) -> None:
    # Kept off the Trainer and its state, which get pickled.
    runs: weakref.WeakKeyDictionary[CallbackHandler, _Run] = weakref.WeakKeyDictionary()

    # Every run calls this, resumed or not, and so do subclasses with their own copy of the loop.
    @patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")
    def begin_run(original: Original, self: Trainer, checkpoint: str | None) -> Any:
        runs[self.callback_handler] = _Run(checkpoint)
        return original(self, checkpoint)

    @patch.wrap("transformers.trainer_callback:CallbackHandler.on_epoch_begin")
    def on_epoch_begin(original: Original, self: CallbackHandler, args: Any, state: Any, control: Any) -> Any:
        result, run = original(self, args, state, control), runs.get(self)
        if run is not None and not run.started:
            start(run, self.train_dataloader, args, state.global_step)
        elif run is not None and run.generator is not None:
            run.epoch_began_with = run.generator.get_state()
        return result

    def start(run: _Run, loader: DataLoader, args: Any, step: int) -> None:
        run.started, run.generator = True, _generator_of(loader)
        if run.generator is not None:
            run.epoch_began_with = run.generator.get_state()
        if not run.checkpoint or not has_length(loader):
            return
        epoch, done = divmod(step, max(len(loader) // args.gradient_accumulation_steps, 1))
        if not args.ignore_data_skip:
            catch_up(loader, epoch)
        file = _random_states_file(run.checkpoint, args)
        if run.generator is not None and file:
            run.epoch_began_with = rewind(run.generator, file, epoch, done, skips=not args.ignore_data_skip)

    def catch_up(loader: DataLoader, epoch: int) -> None:
        """Early Trainers do not tell the loader the epoch, by which accelerate's own sampler shuffles."""
        sampler = sampler_of(loader)
        if is_a(sampler, "SeedableRandomSampler") and loader.iteration != epoch:
            before = sampler.epoch
            loader.set_epoch(epoch)
            if sampler.epoch != before:
                patch.fired()

    def rewind(generator: torch.Generator, file: str, epoch: int, done: int, skips: bool) -> torch.Tensor:
        """Returns the state in which the generator will draw this epoch's order."""
        saved = random_states.read(file)
        if generator is torch.default_generator and not (skips and done):
            return saved["cpu"]  # Trainer is about to restore that
        if _KEY not in saved and skips and epoch and done:
            patch.warn_once(f"{file} does not hold this epoch's order, so it may not be the same as before")
        applies = skips and _KEY in saved and saved[_KEY]["epoch"] == epoch
        if applies and not torch.equal(generator.get_state(), saved[_KEY]["state"]):
            # If this is the global generator, Trainer restores the checkpoint's own state after the first batch.
            generator.set_state(saved[_KEY]["state"])
            patch.fired()
        return generator.get_state()

    @patch.wrap("transformers.trainer:Trainer._save_checkpoint")
    def _save_checkpoint(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        result, run = original(self, *args, **kwargs), runs.get(self.callback_handler)
        if run is None or run.generator is None:
            return result
        epoch, inside = divmod(self.state.epoch or 0, 1)
        folder = self._get_output_dir(trial=argument(args, kwargs, 1, "trial"))
        file = _random_states_file(os.path.join(folder, f"checkpoint-{self.state.global_step}"), self.args)
        if file and (inside or run.generator is not torch.default_generator):
            order = run.epoch_began_with if inside else run.generator.get_state()
            random_states.add(patch, file, _KEY, {"epoch": int(epoch), "state": order})
        return result


def _generator_of(loader: DataLoader) -> torch.Generator | None:
    """The one from which the loader's sampler draws each epoch's order, if any."""
    sampler = sampler_of(loader)
    if not hasattr(sampler, "generator") or is_a(sampler, "SeedableRandomSampler") or not has_length(loader):
        return None
    generator = sampler.generator or torch.default_generator
    return generator if isinstance(generator, torch.Generator) else None


def _random_states_file(checkpoint: str, args: Any) -> str | None:
    """None for a checkpoint that holds only the model."""
    file = os.path.join(checkpoint, f"rng_state_{args.process_index}.pth" if args.world_size > 1 else "rng_state.pth")
    return file if os.path.isfile(file) else None
