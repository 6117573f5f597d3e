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

from hfpatch._handle import Original, Patch
from hfpatch.patches._calls import argument
from hfpatch.patches.data._loaders import is_a, sampler_of
from hfpatch.patches.saved_state import _random_states

_KEY = "data_order"


def apply(patch: Patch) -> None:
    # Kept off the Trainer and its state, which get pickled.
    resuming_from: weakref.WeakKeyDictionary[CallbackHandler, str | None] = weakref.WeakKeyDictionary()
    began_with: weakref.WeakKeyDictionary[CallbackHandler, torch.Tensor] = weakref.WeakKeyDictionary()

    @patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")
    def note_checkpoint(original: Original, self: Trainer, checkpoint: str | None) -> Any:
        resuming_from[self.callback_handler] = checkpoint
        return original(self, checkpoint)

    @patch.wrap("transformers.trainer_callback:CallbackHandler.on_epoch_begin")
    def on_epoch_begin(original: Original, self: CallbackHandler, args: Any, state: Any, control: Any) -> Any:
        result = original(self, args, state, control)
        loader, checkpoint = self.train_dataloader, resuming_from.pop(self, None)
        generator, state_at_start = _generator_of(loader), None
        if checkpoint and has_length(loader):
            epoch, done = divmod(state.global_step, max(len(loader) // args.gradient_accumulation_steps, 1))
            file = _random_states_file(checkpoint, args)
            if not args.ignore_data_skip:
                catch_up(loader, epoch)
            if generator is not None and file:
                state_at_start = rewind(generator, file, epoch, done, skips=not args.ignore_data_skip)
        if generator is not None:
            began_with[self] = generator.get_state() if state_at_start is None else state_at_start
        return result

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
        saved = _random_states.read(file)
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
        result = original(self, *args, **kwargs)
        generator = _generator_of(self.callback_handler.train_dataloader)
        if generator is None or self.callback_handler not in began_with:
            return result
        epoch, inside = divmod(self.state.epoch or 0, 1)
        run = self._get_output_dir(trial=argument(args, kwargs, 1, "trial"))
        file = _random_states_file(os.path.join(run, f"checkpoint-{self.state.global_step}"), self.args)
        if file and (inside or generator is not torch.default_generator):
            order = began_with[self.callback_handler] if inside else generator.get_state()
            _random_states.add(file, _KEY, {"epoch": int(epoch), "state": order})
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
