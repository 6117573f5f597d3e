"""What Trainer does in another way without an error: with fields, callbacks, losses and checkpoints."""

import inspect
import os
from typing import Any

import torch
from transformers.trainer import Trainer
from transformers.training_args import TrainingArguments

from hfpatch.bugs.transformers._loop import after_checkpoint, before_train
from hfpatch.bugs.transformers._old_scaling import OldScaling
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.old_code._argument_names import removed_from
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._mean_loss import average_over_accumulation
from hfpatch.bugs.transformers.old_code._old_arguments import OldArguments
from hfpatch.patching.handle import Call, Patch

_READ_BY_TRAINER = ("warmup_ratio", "group_by_length", "save_safetensors", "logging_dir")


def apply(patch: Patch) -> None:
    patch.only_if("processing_class" in inspect.signature(Trainer.__init__).parameters, "Trainer is built as it was")
    translator = OldArguments(patch)

    @patch.wrap("transformers.trainer:Trainer.__init__")
    def init(call: Call) -> None:
        """A script may have assigned to an old name after it made the arguments."""
        arguments = call.get("args")
        assigned = getattr(arguments, "__dict__", {})
        names = [name for name in removed_from(TrainingArguments) if name in _READ_BY_TRAINER and name in assigned]
        changes = translator.honour_ignored(arguments, {name: assigned[name] for name in names}, assigned.get)
        assigned.update(changes or {})
        call.proceed()
        is_averaged = patch.written_before("transformers", "5.0.0") and average_over_accumulation(call.self)
        if changes or is_averaged:
            patch.fired()

    if patch.written_before("transformers", "4.46.0"):
        _pass_the_tokenizer(patch)
        if RELEASE < (4, 48, 3):
            _average_every_loss(patch)
    _keep_narrowed_weights(patch)


def _pass_the_tokenizer(patch: Patch) -> None:
    @patch.wrap("transformers.trainer_callback:CallbackHandler.call_event")
    def call_event(call: Call) -> Any:
        if "tokenizer" in call or not any(is_foreign(type(each)) for each in call.self.callbacks):
            return call.proceed()
        patch.acted()
        return call.proceed(tokenizer=call.self.processing_class)


def _average_every_loss(patch: Patch) -> None:
    """These releases fail to divide even the loss of a model that they do not hand `num_items_in_batch`."""
    scaling = OldScaling(patch)

    def prepare(train: Call) -> None:
        trainer = train.self
        if not getattr(trainer, "model_accepts_loss_kwargs", False) and trainer.compute_loss_func is None:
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
        model, root = call.self.model, call.resume_from_checkpoint
        names = model.peft_config if is_narrowed(model) else ()
        folders = {name: root if name == "default" else os.path.join(root, name) for name in names}
        saved = {name: each for name, each in folders.items() if os.path.isfile(f"{each}/adapter_config.json")}
        if not saved:
            return call.proceed()
        trained = [(each, each.requires_grad) for each in model.parameters()]
        for name, folder in saved.items():
            model.load_adapter(folder, name, is_trainable=True)
        for weight, is_trained in trained:
            weight.requires_grad_(is_trained)
        return None
