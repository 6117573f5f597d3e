"""Mixed precision takes a model's forward for a method, but a hook has made it a plain function."""

from __future__ import annotations

from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import convert_outputs_to_fp32
from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.prepare_model")
    def prepare_model(original: Original, self: Accelerator, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        # Only the release knows if it will wrap the model in DDP first, and then all is well.
        try:
            return original(self, model, *args, **kwargs)
        except AttributeError as error:
            if "'__func__'" not in str(error) or not self.native_amp or hasattr(model.forward, "__func__"):
                raise
        patch.fired()
        self._models.pop()  # the second call registers it again
        model._original_forward = model.forward
        if self.mixed_precision == "bf16":
            autocast = torch.autocast(self.device.type, torch.bfloat16)
        else:
            autocast = torch.autocast("cuda", torch.float16)
        model.forward = convert_outputs_to_fp32(autocast(model.forward))
        with swapped(self, "native_amp", False):
            return original(self, model, *args, **kwargs)
