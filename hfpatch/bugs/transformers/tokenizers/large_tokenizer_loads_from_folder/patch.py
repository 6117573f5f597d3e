"""The check for Mistral's pattern reads config.json with json.load(), and asks the dict for an attribute."""

from __future__ import annotations

import json
import os
from typing import Any, Dict

from hfpatch.patching.handle import Patch
from hfpatch.patching.module_view import ModuleView


def apply(patch: Patch) -> None:
    class Config(Dict[str, Any]):
        @property
        def model_type(self) -> Any:
            patch.fired()
            return self.get("model_type")

    def load(file: Any, **options: Any) -> Any:
        entries = json.load(file, **options)
        is_config = isinstance(entries, dict) and os.path.basename(str(getattr(file, "name", ""))) == "config.json"
        return Config(entries) if is_config else entries

    patch.replace("transformers.tokenization_utils_base:json", ModuleView(json, {"load": load}))
