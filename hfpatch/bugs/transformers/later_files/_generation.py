"""The settings of generation_config.json that later versions have added, and that change what is generated."""

from __future__ import annotations

import re
from typing import Any, Callable, Collection

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, is_later, series, written_by
from hfpatch.patching.handle import Call, Patch

# By the first version that honours them.
SETTINGS = {
    "guidance_scale": "4.32.0",
    "min_p": "4.41.0",
    "stop_strings": "4.41.0",
    "watermarking_config": "4.41.0",
    "sequence_bias": "4.45.0",  # as a list, the only form that JSON can hold
    "token_healing": "4.42.0",
    "dola_layers": "4.43.0",
    "top_h": "5.0.0",
}
UNKNOWN = [key for key, first in SETTINGS.items() if series(first) > RELEASE]
_IN_EVERY_FILE = r"_.*|.*_token_id|transformers_version|use_cache|output_.*"


def unknown_settings(entries: dict[str, Any]) -> dict[str, Any]:
    """Those that are on. Takes a file's entries, or the attributes of a config."""
    found = {key: entries[key] for key in UNKNOWN if entries.get(key)}
    if found.get("guidance_scale") == 1:
        del found["guidance_scale"]
    if isinstance(found.get("sequence_bias"), dict):
        del found["sequence_bias"]
    return found if found and is_later(entries) else {}


def keep_unknown_settings(patch: Patch, keys: Collection[str], prepare: Callable[[], None]) -> None:
    """GenerationConfig forgets them if the file says _from_model_config, as most do.

    `prepare` is called for a file with one of these keys. Until then generate() can be compiled into one graph.
    """

    @patch.wrap("transformers.generation.configuration_utils:GenerationConfig.from_dict")
    def from_dict(call: Call) -> Any:
        entries = call.config_dict
        unknown, later = unknown_settings(entries), is_later(entries) and written_by(entries)
        result = call.proceed()
        config: Any = result[0] if isinstance(result, tuple) else result
        if (
            later
            and (unknown or ORIGINAL_VERSION in entries or _would_be_replaced(entries))
            and "model_type" not in entries
        ):
            vars(config).update({**unknown, **vars(config), ORIGINAL_VERSION: later})
            if unknown.keys() & keys:
                prepare()
        return result


def _would_be_replaced(entries: dict[str, Any]) -> bool:
    """By a generation config that is made from config.json, once this one no longer counts as later."""
    has_settings = any(not re.fullmatch(_IN_EVERY_FILE, key) for key in entries)
    return RELEASE < (4, 37) and bool(entries.get("_from_model_config")) and has_settings
