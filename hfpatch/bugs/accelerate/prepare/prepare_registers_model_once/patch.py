"""A model that is prepared twice is registered twice, and wrapped twice in DDP and autocast.

Upstream returns a prepared model at once. That would break runs which prepare a model for evaluation
and then for training, or park it on the CPU in between, so here a plain model is still prepared in full.
"""

from __future__ import annotations

import weakref
from typing import Any

from accelerate import Accelerator
from accelerate.utils.operations import ConvertOutputsToFp32
from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, swapped

# The DDP or compiled wrappers that prepare_model has returned. Kept off the models, which get pickled.
_registered_as: weakref.WeakKeyDictionary[nn.Module, weakref.ref[nn.Module]] = weakref.WeakKeyDictionary()


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.prepare_model")
    def prepare_model(original: Original, self: Accelerator, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        if self.distributed_type == "FSDP":  # Trainer prepares such a model twice on purpose
            return original(self, model, *args, **kwargs)
        inner = _registered_as[model]() if model in _registered_as else None
        if inner is not None:
            if not any(each is inner for each in self._models):
                self._models.append(inner)
            patch.fired()
            return model

        autocast = self.native_amp and (self.mixed_precision == "fp8" or not _is_autocast(model.forward))
        with swapped(self, "native_amp", autocast):
            prepared = original(self, model, *args, **kwargs)
        if prepared is not model and not argument(args, kwargs, 1, "evaluation_mode"):
            _registered_as[prepared] = weakref.ref(model)
        if sum(each is model for each in self._models) > 1 and self._models[-1] is model:
            self._models.pop()
            patch.fired()
        return prepared


def _is_autocast(forward: Any) -> bool:
    return any(isinstance(each, ConvertOutputsToFp32) for each in (forward, getattr(forward, "__wrapped__", None)))
