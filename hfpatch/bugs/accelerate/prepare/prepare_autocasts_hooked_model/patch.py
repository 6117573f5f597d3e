"""Mixed precision takes a model's forward for a method, but a hook has made it a plain function."""

from typing import Any

import torch
from accelerate.utils import convert_outputs_to_fp32

from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.bugs.accelerate.prepare._models import with_settings
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(PREPARE_MODEL, stage=Prepare.AUTOCAST)
    def prepare_model(call: Call) -> Any:
        accelerator, model = call.self, call.model
        if not accelerator.native_amp or hasattr(model.forward, "__func__") or _gets_a_wrapper(call):
            return call.proceed()
        patch.fired()
        model._original_forward = model.forward
        if accelerator.mixed_precision == "bf16":
            autocast = torch.autocast(accelerator.device.type, torch.bfloat16)
        else:
            autocast = torch.autocast("cuda", torch.float16)
        model.forward = convert_outputs_to_fp32(autocast(model.forward))
        return call.proceed(self=with_settings(accelerator, native_amp=False))


def _gets_a_wrapper(call: Call) -> bool:
    """Mixed precision then goes onto the forward of DDP or FSDP, which is a method."""
    if call.get("evaluation_mode"):
        return False
    if call.self.distributed_type in ("MULTI_GPU", "MULTI_XPU"):
        return any(each.requires_grad for each in call.model.parameters())
    return call.self.distributed_type in ("MULTI_CPU", "FSDP")
