"""The settings of generation_config.json that later versions have added, and that change what is generated."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, SERIES, is_later, series, written_by
from hfpatch.patching.handle import Call, Patch


class Setting(NamedTuple):
    first: str
    only_samples: bool = False
    neutral: Any = None  # beside None, False, 0 and whatever is empty


SETTINGS = {
    "sequence_bias": Setting("4.45.0"),  # as a list, the only form that JSON can hold
    "guidance_scale": Setting("4.31.0", neutral=1),
    "min_p": Setting("4.41.0", only_samples=True),
    "stop_strings": Setting("4.41.0"),
    "watermarking_config": Setting("4.41.0"),
    "token_healing": Setting("4.42.0"),
    "dola_layers": Setting("4.43.0"),
    "top_h": Setting("5.0.0", only_samples=True),
}
_IN_EVERY_FILE = r"_.*|.*_token_id|transformers_version|use_cache|output_.*"
UNKNOWN = {key: each for key, each in SETTINGS.items() if series(each.first) > SERIES}


def is_on(key: str, value: Any) -> bool:
    return bool(value) and value != SETTINGS[key].neutral and (key != "sequence_bias" or isinstance(value, list))


def keep_unknown_settings(patch: Patch) -> None:
    """GenerationConfig forgets them if the file says _from_model_config, as most do."""

    @patch.wrap("transformers.generation.configuration_utils:GenerationConfig.from_dict")
    def from_dict(call: Call) -> Any:
        entries = call.config_dict
        unknown = {key: entries[key] for key in UNKNOWN if is_on(key, entries.get(key))}
        later = is_later(entries) and written_by(entries)
        result = call.proceed()
        config: Any = result[0] if isinstance(result, tuple) else result
        if (
            later
            and (unknown or ORIGINAL_VERSION in entries or _would_be_replaced(entries))
            and "model_type" not in entries
        ):
            vars(config).update({**unknown, **vars(config), ORIGINAL_VERSION: later})
        return result


def _would_be_replaced(entries: dict[str, Any]) -> bool:
    """By a generation config that is made from config.json, once this one no longer counts as later."""
    has_settings = any(not re.fullmatch(_IN_EVERY_FILE, key) for key in entries)
    return SERIES < (4, 37) and bool(entries.get("_from_model_config")) and has_settings


def config_of(generate: Call) -> Any:
    return generate.get("generation_config") or getattr(generate.self, "generation_config", None)
