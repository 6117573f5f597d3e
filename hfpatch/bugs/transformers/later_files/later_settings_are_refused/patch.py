"""What no patch can translate must not pass in silence."""

from __future__ import annotations

from typing import Any

import transformers.generation.utils  # noqa: F401  from 4.52, modeling_utils no longer imports it

from hfpatch.bugs.transformers.later_files._configs import library_models
from hfpatch.bugs.transformers.later_files._generation import UNKNOWN, config_of, is_on, keep_unknown_settings
from hfpatch.bugs.transformers.later_files._rope import is_held_back
from hfpatch.bugs.transformers.later_files._versions import INSTALLED, is_later
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.refusals import refusal

_TRANSLATED = ("min_p",)


def apply(patch: Patch) -> None:
    def refuse(model: Any, file: str, key: str, value: Any, first: str) -> ValueError:
        patch.acted()
        path = "/".join(filter(None, (str(getattr(model.config, "_name_or_path", "")), file)))
        names = {"installed": INSTALLED, "first": f"transformers {first}", "patch_id": "later-settings-are-refused"}
        return refusal(path, key, value, **names)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.post_init")
    def post_init(call: Call) -> Any:
        config = call.self.config
        for model in library_models(call.self) if is_later(vars(config)) or is_held_back(config) else ():
            from hfpatch.bugs.transformers.later_files.later_settings_are_refused.settings import (
                ignored_dropouts,
                unhonoured,
            )

            for key, value, first in unhonoured(model):
                raise refuse(call.self, "config.json", key, value, first)
            for key, first in ignored_dropouts(model.config):
                patch.warn_once(f"training ignores {key} in config.json, which needs transformers {first} or later")
        return call.proceed()

    @patch.wrap("transformers.generation.utils:GenerationMixin.generate")
    def generate(call: Call) -> Any:
        config = config_of(call)
        if config is not None and is_later(vars(config)):
            samples = call.get("do_sample", config.do_sample)
            for key, setting in UNKNOWN.items():
                applies = key not in _TRANSLATED and (samples or not setting.only_samples)
                if applies and is_on(key, vars(config).get(key)) and (key not in call or is_on(key, call.get(key))):
                    raise refuse(call.self, "generation_config.json", key, vars(config)[key], setting.first)
        return call.proceed()

    keep_unknown_settings(patch)
