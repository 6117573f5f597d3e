"""transformers 4.35 calls `_set_gradient_checkpointing(module, value)` of older models with its new arguments."""

import inspect
from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def switch(call: Call, on: bool) -> Any:
        model = call.self
        if not model.supports_gradient_checkpointing:
            return call.proceed()
        if "value" not in inspect.signature(model._set_gradient_checkpointing).parameters:
            return call.proceed()
        patch.fired()
        if call.get("gradient_checkpointing_kwargs"):
            patch.warn_once(f"{type(model).__name__} checkpoints by itself, and ignores gradient_checkpointing_kwargs")
        model.apply(lambda module: model._set_gradient_checkpointing(module, value=on))
        if getattr(model, "_hf_peft_config_loaded", False):
            model.enable_input_require_grads() if on else model.disable_input_require_grads()
        return None

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.gradient_checkpointing_enable")
    def enable(call: Call) -> Any:
        return switch(call, on=True)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.gradient_checkpointing_disable")
    def disable(call: Call) -> Any:
        return switch(call, on=False)
