"""LightGlueConfig takes trust_remote_code from the file, and loads its keypoint detector with it."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.security._config_keys import drop_keys
from hfpatch.bugs.transformers.security._consent import noting_consent, trusted
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.wrap("transformers.models.auto.configuration_auto:AutoConfig.from_pretrained")(noting_consent)
    patch.wrap("transformers.configuration_utils:PretrainedConfig.from_pretrained")(noting_consent)
    drop_keys(patch, ("trust_remote_code",), _trusts_a_detector, instead="trust_remote_code=True")


def _trusts_a_detector(section: dict[str, Any], key: str) -> bool:
    return bool(section[key]) and "keypoint_detector_config" in section and not trusted.get()
