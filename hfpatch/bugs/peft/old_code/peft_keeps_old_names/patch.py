"""Later releases of peft have removed or moved names."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Iterator

import peft
import torch

from hfpatch.bugs._shared.removed_names.lookup import OldNames, is_installed
from hfpatch.bugs._shared.removed_names.real_release import say_changed_default
from hfpatch.patching.handle import Call, Patch

_SOURCES = {
    "prepare_model_for_int8_training": "peft:prepare_model_for_kbit_training",
    "PEFT_TYPE_TO_MODEL_MAPPING": "peft.mapping:PEFT_TYPE_TO_TUNER_MAPPING",
    "PeftConfigMixin": "peft.config:PeftConfigMixin",
    "hub_file_exists": "huggingface_hub:file_exists",
    "mark_only_lora_as_trainable": f"{__name__}:mark_only_lora_as_trainable",
}


def mark_only_lora_as_trainable(model: Any, bias: str = "none") -> None:
    if bias not in ("none", "all", "lora_only"):
        raise ValueError(f"bias is 'none', 'all' or 'lora_only', not {bias!r}")
    for name, weight in model.named_parameters():
        if "lora_" not in name:
            weight.requires_grad = bias == "all" and "bias" in name
    for layer in model.modules() if bias == "lora_only" else ():
        if isinstance(layer, peft.tuners.lora.LoraLayer) and getattr(layer, "bias", None) is not None:
            layer.bias.requires_grad = True


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(peft, "PeftModel"), "peft is built in another way")

    def sources(module: str, name: str) -> Iterator[Any]:
        casts_less = patch.written_before("peft", "0.3.0") and patch.written_for("peft") != "0"
        if name == "prepare_model_for_int8_training" and casts_less:
            yield f"{__package__}.int8:{name}"
        yield _SOURCES.get(name, f"peft:{name}")  # some wheels still hold a stale copy in the name's old module
        if name == "is_auto_gptq_available":
            yield [is_installed("auto_gptq")]

    def save_pretrained(call: Call) -> None:
        """Old code looks for the adapter under its old name, and goes on without it."""
        call.proceed()
        is_old = patch.written_before("peft", "0.7.0") or "state_dict" in vars(call.self)
        # A conversion changes the config as it saves, and came long after.
        if is_old and call.get("safe_serialization") and not call.get("path_initial_model_for_weight_conversion"):
            call.proceed(safe_serialization=False)

    def cast_adapter(call: Call) -> Any:
        before = {each.dtype for name, each in call.self.model.named_parameters() if "lora_" in name}
        if call.autocast_adapter_dtype and before & {torch.float16, torch.bfloat16}:
            change = "LoRA's weights become float32. To keep the model's dtype, pass autocast_adapter_dtype=False"
            say_changed_default(patch, "0.12.0", change, "peft")
        return call.proceed()

    def on_import(module: ModuleType) -> None:
        if module.__name__ == "peft.peft_model":
            patch.wrap_later(save_pretrained).put_on(module.PeftModel, "save_pretrained")
        if module.__name__ == "peft.tuners.tuners_utils" and patch.written_before("peft", "0.12.0"):
            patch.wrap_later(cast_adapter).put_on(module.BaseTuner, "_cast_adapter_dtype")

    patch.changes.append(OldNames(patch, "peft", sources, on_import))
