"""A model that is prepared twice is registered twice, and wrapped twice in DDP and autocast.

Upstream returns a prepared model at once. That would break runs which prepare a model for evaluation
and then for training, or park it on the CPU in between, so here a plain model is still prepared in full.
"""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

from accelerate import Accelerator
from accelerate.utils.operations import ConvertOutputsToFp32
from torch import nn

from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.bugs.accelerate.prepare._duplicates import Duplicates
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


class _Wrapped(NamedTuple):
    """How a DDP or compiled wrapper came about. Kept off the models, which get pickled."""

    model: weakref.ref[nn.Module]
    conditions: tuple[Any, ...]


def apply(patch: Patch) -> None:
    wrappers: WeakMap[nn.Module, _Wrapped] = WeakMap()
    duplicates = Duplicates(patch, "model")

    @patch.wrap(PREPARE_MODEL, stage=Prepare.ONCE)
    def prepare_model(call: Call) -> Any:
        if call.self.distributed_type == "FSDP":  # Trainer prepares such a model twice on purpose
            return call.proceed()
        return prepare_wrapper(call, call.self, call.model) if call.model in wrappers else prepare_in_full(call)

    def prepare_wrapper(call: Call, accelerator: Accelerator, wrapper: nn.Module) -> Any:
        if wrappers[wrapper].conditions != _conditions(accelerator, wrapper):
            return prepare_in_full(call)
        model = wrappers[wrapper].model()
        if any(each is model for each in accelerator._models):
            duplicates.note(accelerator._models, wrapper)
        else:  # free_memory() has dropped it
            accelerator._models.append(model)
        patch.acted()
        return wrapper

    def prepare_in_full(call: Call) -> Any:
        accelerator, model = call.self, call.model
        forwards = {name: vars(model)[name] for name in ("forward", "_original_forward") if name in vars(model)}
        prepared = call.proceed()
        if "forward" in forwards and _is_autocast(forwards["forward"]) and accelerator.mixed_precision != "fp8":
            vars(model).update(forwards)  # the inner autocast decides anyway
        if prepared is not model and isinstance(prepared, nn.Module) and not call.get("evaluation_mode"):
            wrappers[prepared] = _Wrapped(weakref.ref(model), _conditions(accelerator, prepared))
        models = accelerator._models
        if sum(each is model for each in models) > 1 and models[-1] is model:
            duplicates.note(models, models.pop())
            patch.acted()
        return prepared


def _conditions(accelerator: Accelerator, wrapper: nn.Module) -> tuple[Any, ...]:
    """DDP reduces the parameters that were trainable when it was built. If they change, it must be built again."""
    handler = accelerator.ddp_handler
    parameters = [(id(each), each.requires_grad, each.device, each.dtype) for each in wrapper.parameters()]
    return accelerator.mixed_precision, handler and handler.to_kwargs(), parameters


def _is_autocast(forward: Any) -> bool:
    return any(isinstance(each, ConvertOutputsToFp32) for each in (forward, getattr(forward, "__wrapped__", None)))
