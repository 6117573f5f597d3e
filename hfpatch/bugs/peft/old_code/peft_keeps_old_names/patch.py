"""Later releases of peft have removed or moved names."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import peft
import torch

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.old_names import OldNames, is_installed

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
        yield _SOURCES.get(name, f"peft:{name}")  # some wheels still hold a stale copy in the name's old module
        if name == "is_auto_gptq_available":
            yield [is_installed("auto_gptq")]

    def save_pretrained(call: Call) -> None:
        """Old code looks for the adapter under its old name, and goes on without it."""
        call.proceed()
        file = Path(call.save_directory, "adapter_model.safetensors")
        is_old = patch.written_before("peft", "0.7.0") or "state_dict" in vars(call.self)
        if is_old and call.get("safe_serialization") and call.get("is_main_process", True) and file.exists():
            from safetensors.torch import load_file

            torch.save(load_file(file), file.with_suffix(".bin"))

    def on_import(module: ModuleType) -> None:
        if module.__name__ == "peft.peft_model":
            patch.wrap_later(save_pretrained).put_on(module.PeftModel, "save_pretrained")

    patch.changes.append(OldNames(patch, "peft", sources, on_import))
