"""Trainer asks unwrap_model() to take off torch.compile's wrapper, which an older accelerate cannot."""

from typing import Any

from accelerate.utils.other import is_compiled_module

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.unwrap_model", lenient=True)
    def unwrap_model(call: Call) -> Any:
        if "keep_torch_compile" not in call and len(call.surplus) != 1:
            return call.proceed()
        patch.fired()
        keep = call.surplus[0] if call.surplus else call.get("keep_torch_compile")
        # Beforehand, or the original would take DDP out from under the compiled model that is still training.
        model = call.model._orig_mod if not keep and is_compiled_module(call.model) else call.model
        return call.without("keep_torch_compile").without_surplus().proceed(model=model)
