"""Reads the config of an architecture that came with transformers 5.0.0."""

from transformers import AutoConfig

from hfpatch.bugs.transformers.later_files._probing import later_config

EXPECTED = {"loads_or_names_the_version": True}


def probe() -> object:
    try:
        AutoConfig.from_pretrained(later_config(model_type="nanochat"))
    except (KeyError, ValueError) as error:
        return {"loads_or_names_the_version": "transformers 5.0.0" in str(error)}
    return EXPECTED
