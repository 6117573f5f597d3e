"""LightGlueConfig takes trust_remote_code from the file, and loads its keypoint detector with it."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.security._config_keys import drop_keys
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    drop_keys(patch, ("trust_remote_code",), _trusts_a_detector)


def _trusts_a_detector(section: dict[str, Any], key: str) -> bool:
    return bool(section[key]) and "keypoint_detector_config" in section
