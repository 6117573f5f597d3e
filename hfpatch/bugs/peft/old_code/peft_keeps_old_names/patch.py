"""Later releases of peft have removed or moved names."""

from __future__ import annotations

from typing import Any, Iterator

import peft

from hfpatch.patching.handle import Patch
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

    patch.changes.append(OldNames(patch, "peft", sources, lambda module: None))
