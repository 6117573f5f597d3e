"""What Trainer does in another way without an error: with fields, callbacks, losses and checkpoints."""

from __future__ import annotations

import inspect
import os
from typing import Any

import torch
import transformers
from packaging.version import Version
from transformers.trainer import Trainer
from transformers.training_args import TrainingArguments

from hfpatch.bugs.transformers._loop import after_checkpoint, before_train
from hfpatch.bugs.transformers._old_scaling import OldScaling
from hfpatch.bugs.transformers.old_code._argument_names import removed_from
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._old_arguments import OldArguments
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if("processing_class" in inspect.signature(Trainer.__init__).parameters, "Trainer is built as it was")
    translator = OldArguments(patch)

    @patch.wrap("transformers.training_args:TrainingArguments.__post_init__")
    def post_init(call: Call) -> Any:
        """A subclass has declared a removed field anew, to give it another default."""
        arguments = call.self
        own = [name for name in removed_from(TrainingArguments) if name in arguments.__dataclass_fields__]
        if own:
            old = {name: getattr(arguments, name) for name in own}
            changes = translator.honour(arguments, old, lambda name: getattr(arguments, name, None))
            vars(arguments).update(changes)
            if changes:
                patch.fired()
        return call.proceed()

    if patch.written_before("transformers", "4.46.0"):
        _pass_the_tokenizer(patch)
        _average_own_losses(patch)
    _keep_narrowed_weights(patch)


def _pass_the_tokenizer(patch: Patch) -> None:
    @patch.wrap("transformers.trainer_callback:CallbackHandler.call_event")
    def call_event(call: Call) -> Any:
        if "tokenizer" in call or not any(is_foreign(type(each)) for each in call.self.callbacks):
            return call.proceed()
        patch.acted()
        return call.proceed(tokenizer=call.self.processing_class)


def _average_own_losses(patch: Patch) -> None:
    """Trainer takes `**kwargs` as a promise to divide by `num_items_in_batch`, and then does not divide itself.

    Before 4.48.3 it fails to divide for other models too.
    """
    scaling, forgets = OldScaling(patch), Version(transformers.__version__) < Version("4.48.3")

    def prepare(train: Call) -> None:
        trainer = train.self
        model = trainer.accelerator.unwrap_model(trainer.model)
        model = model.get_base_model() if hasattr(model, "get_base_model") else model
        forwards = [vars(each)["forward"] for each in type(model).__mro__ if "forward" in vars(each)]
        knows = "num_items_in_batch" in inspect.signature(forwards[0]).parameters
        is_trusted = getattr(trainer, "model_accepts_loss_kwargs", False)
        is_wrong = is_foreign(forwards[0]) and not knows if is_trusted else forgets
        if is_wrong and trainer.compute_loss_func is None:
            scaling.adopt(trainer)

    before_train(patch, prepare)


def _keep_narrowed_weights(patch: Patch) -> None:
    """alpaca-lora narrows state_dict() to the adapter. Without its file in a checkpoint, it silently starts anew."""

    def is_narrowed(model: Any) -> bool:
        return "state_dict" in getattr(model, "__dict__", ()) and hasattr(model, "get_base_model")

    def write(trainer: Trainer, folder: str) -> None:
        if is_narrowed(trainer.model) and trainer.args.should_save and os.path.isdir(folder):
            torch.save(trainer.model.state_dict(), os.path.join(folder, "pytorch_model.bin"))
            patch.fired()

    after_checkpoint(patch, write)

    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")
    def load(call: Call) -> Any:
        """Trainer would prefer that file, whose keys match none of the model's."""
        model, folder = call.self.model, call.resume_from_checkpoint
        if not is_narrowed(model) or not os.path.exists(os.path.join(folder, "adapter_config.json")):
            return call.proceed()
        model.load_adapter(folder, model.active_adapter, is_trainable=True)
        return None
