"""Trainer leaves a model on GPU 1 and trusts its hooks with the inputs, but a one-device map gets no hooks."""

from __future__ import annotations

from typing import Any

import torch
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import unhooked_home
from hfpatch.bugs.transformers._loop import Role, before_train, method_hook
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.subclasses import owner_of


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "_prepare_input"), "Trainer has no _prepare_input()")
    concerned: WeakSet[Trainer] = WeakSet()

    def prepare_input(call: Call) -> Any:
        trainer = call.self
        if trainer not in concerned:
            return call.proceed()
        only_moves = isinstance(call.data, torch.Tensor) and owner_of(trainer, "_prepare_input") is Trainer
        data = call.data if only_moves else call.proceed()  # no detour through Trainer's own GPU
        if not isinstance(data, torch.Tensor):
            return data
        return data.to(next(trainer.model.parameters()).device)  # as it is now: a full evaluation moves the model

    def training_step(call: Call) -> Any:
        loss = call.proceed()  # the loop sums it up on its own device
        return loss.to(call.self.args.device) if call.self in concerned and isinstance(loss, torch.Tensor) else loss

    def compute_loss(call: Call) -> Any:
        count = call.get("num_items_in_batch")
        if call.self not in concerned or not isinstance(count, torch.Tensor):
            return call.proceed()
        return call.proceed(num_items_in_batch=call.self._prepare_input(count))

    hooks = [
        method_hook(patch, "_prepare_input", Role.DEVICE, prepare_input),
        method_hook(patch, "training_step", Role.DEVICE, training_step),
        method_hook(patch, "compute_loss", Role.DEVICE, compute_loss),
    ]

    def find_the_model(call: Call) -> None:
        trainer = call.self
        concerned.discard(trainer)
        if _is_on_another_gpu(trainer):
            patch.fired()
            concerned.add(trainer)
            for hook in hooks:
                hook.attach(trainer)

    before_train(patch, find_the_model)

    @patch.wrap("transformers.trainer:Trainer.evaluate")
    @patch.wrap("transformers.trainer:Trainer.predict")
    def evaluate(call: Call) -> Any:
        find_the_model(call)
        return call.proceed()


def _is_on_another_gpu(trainer: Trainer) -> bool:
    home = unhooked_home(trainer.model) if trainer.is_model_parallel and trainer.args.world_size == 1 else None
    # An accelerate with verify_device_map() moves the model to Trainer's GPU, unless that says otherwise.
    stays = getattr(getattr(trainer, "accelerator", None), "verify_device_map", lambda model: True)
    if home is None or home == trainer.args.device or not stays(trainer.model):
        return False
    # A wrapper with parts elsewhere moves its tensors itself.
    return all(each.device == home for each in trainer.model.parameters())
