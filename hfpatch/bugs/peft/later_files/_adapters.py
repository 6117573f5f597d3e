"""adapter_config.json, and the keys that later versions of peft have added to it."""

from __future__ import annotations

import dataclasses
from typing import Any, Callable

import peft
from packaging.version import Version

from hfpatch.bugs.peft._version import RELEASE
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

# Those that change the model if they are on, by the first version that has them.
SETTINGS = {
    "layers_to_transform": "0.4.0",
    "rank_pattern": "0.6.0",
    "alpha_pattern": "0.6.0",
    "megatron_config": "0.7.0",
    "use_rslora": "0.8.0",
    "use_dora": "0.9.0",
    "layer_replication": "0.10.0",
    **dict.fromkeys(("exclude_modules", "lora_bias"), "0.14.0"),
    "trainable_token_indices": "0.15.0",
    "use_qalora": "0.16.0",
    "target_parameters": "0.17.0",
    **dict.fromkeys(("alora_invocation_tokens", "arrow_config", "ensure_weight_tying"), "0.18.0"),
    "use_bdlora": "0.19.0",
    "velora_config": "0.20.0",
    "monteclora_config": "0.20.0",
    "kasa_config": "0.21.0",
    "astra_config": "0.22.0",
}
# Notes, settings of the first initialisation, and those that count only beside one of the above.
HARMLESS = (
    *("peft_version", "revision", "auto_mapping", "runtime_config", "tokenizer_kwargs", "init_lora_weights"),
    *("init_weights", "loftq_config", "eva_config", "corda_config", "lora_ga_config"),
    *("layers_pattern", "megatron_core", "qalora_group_size"),
)


def after_reading(patch: Patch, look: Callable[[str, dict[str, Any]], None], stage: Nesting = Nesting.ANY) -> None:
    def from_json_file(call: Call) -> Any:
        entries = call.proceed()
        if isinstance(entries, dict):
            look(call.path_json_file, entries)
        return entries

    if RELEASE < (0, 5):
        patch.wrap("peft.utils.config:PeftConfigMixin.from_json_file", stage)(from_json_file)
    else:
        patch.wrap("peft.config:PeftConfigMixin.from_json_file", stage)(from_json_file)


def unknown_keys(entries: dict[str, Any]) -> list[str]:
    """Of a later peft. A key that a project has put there itself is none of them."""
    config_class = peft.mapping.PEFT_TYPE_TO_CONFIG_MAPPING.get(entries.get("peft_type"))
    known = {each.name for each in dataclasses.fields(config_class)} if config_class else entries
    is_later = Version(str(entries.get("peft_version") or 0).partition("@")[0]).release[:2] > RELEASE[:2]
    return [key for key in entries if key not in known and (is_later or key in SETTINGS or key in HARMLESS)]
