"""evaluate() with a full evaluation casts the model and gathers it on one GPU, in one call of `to`."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import has_hooks, mapped_gpus, move_unmapped, place_of
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_to_be_cast: ContextVar[nn.Module | None] = ContextVar("to_be_cast", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "evaluation_loop"), "Trainer has no evaluation_loop()")

    def to(call: Call) -> Any:
        model, dtype = _to_be_cast.get(), call.get("dtype")
        if (
            model is None
            or call.self is not model
            or call.get("device") is None
            or dtype not in (torch.float16, torch.bfloat16)
        ):
            return call.proceed()
        patch.fired()
        move_unmapped(model, call.get("device"))
        return model.half() if dtype is torch.float16 else model.bfloat16()

    own_to = patch.wrap_override(nn.Module, "to", to)

    @patch.wrap("transformers.trainer:Trainer.evaluation_loop")
    def evaluation_loop(call: Call) -> Any:
        trainer, args = call.self, call.self.args
        if trainer.is_in_train or not (args.fp16_full_eval or args.bf16_full_eval) or not _cannot_move(trainer):
            return call.proceed()
        own_to.attach(trainer.model)
        with holding(_to_be_cast, trainer.model):
            return call.proceed()


def _cannot_move(trainer: Trainer) -> bool:
    """Its hooks would go on sending the inputs to another GPU, or some of its weights are offloaded."""
    model, device = trainer.model, trainer.args.device
    is_elsewhere = bool(mapped_gpus(model, device) - {place_of(device, device)})
    return has_hooks(model) and (is_elsewhere or any(each.is_meta for each in model.parameters()))
