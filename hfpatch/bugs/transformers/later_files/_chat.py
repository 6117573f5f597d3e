"""tokenizer_config.json names no version, so its keys have to tell."""

from typing import Any

from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION


def has_later_keys(tokenizer: Any) -> bool:
    """Every transformers from 4.47 on writes one of the first two."""
    return any(key in tokenizer.init_kwargs for key in ("extra_special_tokens", "backend", ORIGINAL_VERSION))
