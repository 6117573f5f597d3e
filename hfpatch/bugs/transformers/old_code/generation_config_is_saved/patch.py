"""Saving fails for a generation config with a setting that its other settings leave unused, as Vicuna's has."""

import copy
from typing import Any

from transformers.generation.configuration_utils import GenerationConfig

from hfpatch.patching.handle import Call, Patch

_FOR_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff")
_FOR_BEAMS = ("early_stopping", "length_penalty")


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(GenerationConfig, "validate"), "saving checks nothing")

    @patch.wrap("transformers.generation.configuration_utils:GenerationConfig.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        config, plain = call.self, vars(GenerationConfig())
        idle = _FOR_SAMPLING * (not config.do_sample) + _FOR_BEAMS * (config.num_beams in (None, 1))
        defaults = {name: plain[name] for name in idle if name in plain and vars(config).get(name) != plain[name]}
        if not defaults:
            return call.proceed()
        patch.fired()
        checked = copy.copy(config)  # every other check still holds
        vars(checked).update(defaults, to_json_file=config.to_json_file, to_json_string=config.to_json_string)
        return call.proceed(self=checked)
