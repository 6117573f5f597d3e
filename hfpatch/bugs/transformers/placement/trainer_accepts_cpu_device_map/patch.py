"""Trainer() takes the first GPU of a device map, and raises IndexError if the map names none."""

from __future__ import annotations

import functools
from contextlib import ExitStack
from typing import Any

from torch import nn
from transformers.trainer import Trainer
from transformers.training_args import TrainingArguments

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, swapped, with_argument


class _MapWithDevice(dict):  # type: ignore[type-arg]
    """The same map, except that its values list Trainer's own device too."""

    device: Any

    def values(self) -> Any:
        return [*super().values(), self.device]


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer.__init__")
    def __init__(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> None:
        def lend_device(model: nn.Module | None) -> nn.Module | None:
            device_map = getattr(model, "hf_device_map", None)
            if device_map is not None and all(device in ("cpu", "disk") for device in device_map.values()):
                patch.fired()
                lent = _MapWithDevice(device_map)
                lent.device = (argument(args, kwargs, 1, "args") or TrainingArguments("tmp_trainer")).device
                loans.enter_context(swapped(model, "hf_device_map", lent))
            return model

        model_init = argument(args, kwargs, 6, "model_init")
        with ExitStack() as loans:
            lend_device(argument(args, kwargs, 0, "model"))
            if model_init is not None:
                lending = functools.wraps(model_init)(lambda *trial: lend_device(model_init(*trial)))
                args, kwargs = with_argument(args, kwargs, 6, "model_init", lending)
                loans.callback(setattr, self, "model_init", model_init)
            original(self, *args, **kwargs)
