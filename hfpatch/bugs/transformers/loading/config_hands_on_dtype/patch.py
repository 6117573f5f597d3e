"""Later releases write "dtype" into config.json. An earlier one then takes dtype= for an entry, and cannot print it."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.configuration_utils:PretrainedConfig.from_dict")
    def from_dict(original: Original, cls: type, config_dict: Any, **kwargs: Any) -> Any:
        # Only from_pretrained() and the auto classes ask for the unused arguments, to give them to the model.
        if "dtype" not in kwargs or "dtype" not in config_dict or not kwargs.get("return_unused_kwargs"):
            return original(cls, config_dict, **kwargs)
        try:
            config, unused = original(cls, config_dict, **kwargs)
        except TypeError as error:
            if "Object of type dtype is not JSON serializable" not in str(error):
                raise
        else:
            if "dtype" not in unused:  # a string: this run works, and keeps its numbers
                patch.warn_once("dtype= only sets an entry of the config here. For the weights, pass torch_dtype=")
            return config, unused
        patch.fired()
        dtype = kwargs.pop("dtype")
        config, unused = original(cls, config_dict, **kwargs)
        return config, {**unused, "dtype": dtype}
