"""Trainer leaves a model on GPU 1 and trusts its hooks with the inputs, but a one-device map gets no hooks."""

from __future__ import annotations

from typing import Any

from transformers.trainer import Trainer

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.placement import unhooked_home
from hfpatch.patching.legacy import swapped

_CACHED_DEVICE = "__cached__setup_devices"  # where TrainingArguments keeps `device`


def apply(patch: Patch) -> None:
    # Changing args.device brings along the running loss, a resumed optimizer and a subclass's own steps,
    # and costs a step nothing. Only for the call, since other Trainers may share the arguments.
    def on_the_models_gpu(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        home = unhooked_home(self.model) if self.is_model_parallel and self.args.world_size == 1 else None
        # An accelerate with verify_device_map() moves the model to Trainer's GPU, unless that says otherwise.
        stays = getattr(getattr(self, "accelerator", None), "verify_device_map", lambda model: True)
        if home is None or home == self.args.device or not stays(self.model):
            return original(self, *args, **kwargs)
        patch.fired()
        with swapped(self.args, _CACHED_DEVICE, home):
            return original(self, *args, **kwargs)

    for method in ("train", "evaluate", "predict"):
        patch.wrap(f"transformers.trainer:Trainer.{method}")(on_the_models_gpu)
