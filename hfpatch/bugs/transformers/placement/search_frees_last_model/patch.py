"""In a hyperparameter search, the last trial's model and optimizer stay on the GPU while the next model is made.

`model_init` may look at `trainer.model`, and a callback may have kept the best model. So the old one is not dropped,
but waits on the CPU, and whatever of it somebody still holds afterwards goes back.
"""

from __future__ import annotations

import gc
from typing import Any

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import Stray, dispatched_parts, tensors_of
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "call_model_init"), "Trainer has no call_model_init()")

    placed_by_script: WeakSet[nn.Module] = WeakSet()

    def note_move(call: Call) -> Any:
        placed_by_script.add(call.self)
        return call.proceed()

    moves = patch.wrap_override(nn.Module, "_apply", note_move)

    @patch.wrap("transformers.trainer:Trainer.call_model_init")
    def call_model_init(call: Call) -> Any:
        trainer = call.self
        if call.trial is None or not trainer.is_in_train or not _owns_a_plain_model(trainer):
            return call.proceed()
        patch.acted()
        _drop_optimizer(trainer)
        modules = WeakSet(trainer.model.modules())
        [device] = {each.device for each in tensors_of(trainer.model)}
        trainer.model.to("cpu")
        placed_by_script.clear()
        moves.attach(nn.Module())
        try:
            trainer.model = trainer.model_wrapped = trainer.callback_handler.model = call.proceed()
            return trainer.model
        finally:
            moves.detach_all()
            gc.collect()
            _move_back(set(modules), set(placed_by_script), device)


def _owns_a_plain_model(trainer: Trainer) -> bool:
    """On one device, where Trainer itself has put it."""
    model = getattr(trainer, "model", None)
    is_sharded = trainer.args.deepspeed or getattr(trainer.args, "fsdp", None)
    if not isinstance(model, nn.Module) or is_sharded or not trainer.place_model_on_device or dispatched_parts(model):
        return False
    return len({each.device for each in tensors_of(model)}) == 1 and not any(p.is_meta for p in model.parameters())


def _drop_optimizer(trainer: Trainer) -> None:
    """train() does all this too, once the new model is on the GPU."""
    for holder in (trainer, trainer.callback_handler):
        holder.optimizer = holder.lr_scheduler = None
    for name in ("model", "optimizer", "lr_scheduler"):  # one version keeps them there too
        vars(trainer.state).pop(name, None)
    if hasattr(trainer, "accelerator"):
        trainer.accelerator.free_memory()


def _move_back(survivors: set[nn.Module], placed_by_script: set[nn.Module], device: torch.device) -> None:
    for module in survivors - placed_by_script:
        own = {name for name, tensor in {**module._parameters, **module._buffers}.items() if tensor is not None}
        Stray(module, device, own, whole=placed_by_script.isdisjoint(module.modules())).move_to(device)
