"""Reads a config with a setting of peft 0.22.0."""

from hfpatch.bugs.peft.later_files._probing import loaded

EXPECTED = {"kept_or_refused": True}


def probe() -> object:
    try:
        config = loaded(astra_config={"verbose": True})
    except ValueError as error:
        if "cannot honour" not in str(error):
            raise
        return EXPECTED
    return {"kept_or_refused": config is None or hasattr(config, "astra_config")}
