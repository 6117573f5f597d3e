"""All hooks into Trainer's loop. None puts anything on a Trainer, which must stay fit for pickle.

    train()                            before_train
      _inner_training_loop()           around_attempts: once or, with auto_find_batch_size, until a batch size fits
        get_train_dataloader()         method_hook
        (optimizer is loaded)          on_run_begin, also in a subclass's own copy of the loop
        (callbacks)                    on_train_begin, then on_epoch_begin for each epoch
          training_step()              method_hook
            Trainer.training_step()    around_base_step, which an override may never reach
              compute_loss()           method_hook
              accelerator.backward()   backward_hook
          _save_checkpoint()           after_checkpoint

Fixes on one method nest in the order of `Role`.
"""

from __future__ import annotations

import enum
import os
import weakref
from typing import Any, Callable

from transformers.trainer import Trainer

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Fix
from hfpatch.patching.stages import Nesting, Stage
from hfpatch.patching.subclasses import Override

Concerns = Callable[[Call], bool]  # is given the call of train()


class Role(Stage):
    OLD_SIGNATURE = enum.auto()  # next to the user's code, so the others see the installed version's arguments
    DEVICE = enum.auto()
    LOSS_SCALE = enum.auto()
    LOSS_WEIGHT = enum.auto()
    BATCH_SIZE = enum.auto()
    BLANK_BATCHES = enum.auto()  # nothing inside may ever see a blank
    OBSERVER = enum.auto()


def before_train(patch: Patch, prepare: Callable[[Call], object]) -> None:
    @patch.wrap("transformers.trainer:Trainer.train")
    def train(call: Call) -> Any:
        prepare(call)
        return call.proceed()


def method_hook(patch: Patch, name: str, role: Role, fix: Fix, lenient: bool = False) -> Override:
    """`attach(trainer)` wraps the method that it uses. That stays, so `fix` meets other Trainers too."""
    return patch.wrap_override(Trainer, name, fix, role, lenient)


def hook_in_training(patch: Patch, name: str, role: Role, fix: Fix, concerns: Concerns) -> None:
    """The same, attached as train() begins."""
    hook = method_hook(patch, name, role, fix)
    before_train(patch, lambda train: concerns(train) and hook.attach(train.self))


def backward_hook(patch: Patch, role: Role, fix: Fix) -> Override:
    """To be attached to `trainer.accelerator`."""
    from accelerate import Accelerator

    return patch.wrap_override(Accelerator, "backward", fix, role)


def around_attempts(patch: Patch, role: Role, fix: Fix, concerns: Concerns) -> None:
    hook_in_training(patch, "_inner_training_loop", role, fix, concerns)


def around_base_step(patch: Patch, role: Role, fix: Fix) -> None:
    patch.wrap("transformers.trainer:Trainer.training_step", role)(fix)


def resumes(train: Call) -> bool:
    return bool(train.resume_from_checkpoint or train.get("model_path"))


def on_run_begin(patch: Patch, react: Callable[[Trainer, str | None], object]) -> None:
    """With the checkpoint that the run resumes from, or None. The newest versions leave it out for a fresh run."""

    @patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")
    def load_optimizer_and_scheduler(call: Call) -> Any:
        react(call.self, call.checkpoint)
        return call.proceed()


def on_train_begin(patch: Patch, react: Callable[[Call], object]) -> None:
    """The call's `self` is the Trainer's callback_handler, and it has `args` and `state`."""
    patch.wrap("transformers.trainer_callback:CallbackHandler.on_train_begin")(_after_callbacks(react))


def on_epoch_begin(
    patch: Patch, react: Callable[[Call], object], stage: Stage = Nesting.ANY, dormant: bool = False
) -> None:
    patch.wrap("transformers.trainer_callback:CallbackHandler.on_epoch_begin", stage, dormant=dormant)(
        _after_callbacks(react)
    )


def in_use(event: Call, name: str) -> Any:
    """The run's `model`, `optimizer` or `train_dataloader`. transformers 4.49 keeps them on the state instead."""
    return vars(event.state).get(name, getattr(event.self, name))


def _after_callbacks(react: Callable[[Call], object]) -> Fix:
    def event(call: Call) -> Any:
        control = call.proceed()
        react(call)
        return control

    return event


def after_checkpoint(patch: Patch, react: Callable[[Trainer, str], object]) -> None:
    """With the checkpoint's folder."""

    @patch.wrap("transformers.trainer:Trainer._save_checkpoint")
    def save_checkpoint(call: Call) -> Any:
        result, trainer = call.proceed(), call.self
        react(
            trainer, os.path.join(trainer._get_output_dir(trial=call.trial), f"checkpoint-{trainer.state.global_step}")
        )
        return result


_lengths: dict[int, int] = {}  # by the id of a living dataset or loader


class _Measured:
    def __init__(self, sized: Any) -> None:
        self._sized = sized

    def __len__(self) -> int:
        key, length = id(self._sized), len(self._sized)
        if key not in _lengths:
            weakref.finalize(self._sized, _lengths.pop, key, None)
        _lengths[key] = length
        return length


def overheard_lengths(patch: Patch) -> Callable[[Any], int | None]:
    """Returns a function that gives a dataset's or loader's length, if Trainer has asked for it.

    len() is the user's code: a packing sampler shuffles there. So a patch never calls it.
    """

    @patch.wrap("transformers.trainer_utils:has_length")
    def has_length(call: Call) -> bool:
        can_be_noted = type(call.dataset).__weakrefoffset__ and type(call.dataset) is not _Measured
        return call.proceed(dataset=_Measured(call.dataset)) if can_be_noted else call.proceed()

    return lambda sized: len(sized) if type(sized) in (list, tuple, range) else _lengths.get(id(sized))


def steps_per_epoch(batches: int, args: Any) -> int:
    """As the installed Trainer counts them."""
    cycle = args.gradient_accumulation_steps
    return max(-(-batches // cycle) if RELEASE >= (4, 52) else batches // cycle, 1)


# Where a run goes on, if a patch has corrected what Trainer works out from its step.
corrected_places: WeakMap[Any, tuple[int, int]] = WeakMap()


def first_place(event: Call, batches: int) -> tuple[int, int]:
    """At a run's first on_epoch_begin: that epoch, and the batches of it that are skipped."""
    epoch, steps = divmod(event.state.global_step, steps_per_epoch(batches, event.args))
    return corrected_places.get(event.self, (epoch, steps * event.args.gradient_accumulation_steps))
