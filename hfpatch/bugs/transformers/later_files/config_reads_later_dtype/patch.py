"""Reads the `dtype` of a config.json that transformers 4.56 or later wrote."""

from typing import Any

from transformers.configuration_utils import PretrainedConfig
from transformers.utils import is_torch_available

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import Entries, after_reading, before_writing, sections
from hfpatch.bugs.transformers.later_files._versions import series, written_by
from hfpatch.patching.handle import Call, Patch

_RENAMED_IN = (4, 56)
_NAMES = ("float16", "bfloat16", "float32", "float64")


class _TorchDtype:
    """Stands in front of each config's own attribute, and answers with dtype while that is None."""

    is_needed = False

    def __get__(self, config: Any, cls: type) -> Any:
        entries = {} if config is None else vars(config)
        if "torch_dtype" not in entries:
            raise AttributeError(f"{cls.__name__!r} has no attribute 'torch_dtype'")
        if entries["torch_dtype"] is not None or not (self.is_needed and _has_later_dtype(config)):
            return entries["torch_dtype"]
        import torch

        return getattr(torch, entries["dtype"])

    def __set__(self, config: Any, value: Any) -> None:
        vars(config)["torch_dtype"] = value

    def __delete__(self, config: Any) -> None:
        self.__get__(config, type(config))
        del vars(config)["torch_dtype"]


def apply(patch: Patch) -> None:
    attribute = _TorchDtype()

    def note(entries: Entries) -> None:
        has_it = any(each.get("dtype") in _NAMES and each.get("torch_dtype") is None for each in sections(entries))
        if has_it and is_torch_available():
            if RELEASE >= (4, 49):
                from transformers.modeling_utils import PreTrainedModel

                building.put_on(PreTrainedModel, "_from_config")
            attribute.is_needed = True
            patch.acted()  # most loads never look at it

    def from_config(call: Call) -> Any:
        """It would build the model in that dtype, beside the script's own layers in float32."""
        is_unset = "torch_dtype" not in call and vars(call.config).get("torch_dtype", False) is None
        return call.proceed(torch_dtype=None) if is_unset else call.proceed()

    building = patch.wrap_later(from_config)
    after_reading(patch, note)
    before_writing(patch, '"dtype"', _without_stale_dtype)
    if "torch_dtype" not in vars(PretrainedConfig):
        patch.add("transformers.configuration_utils:PretrainedConfig.torch_dtype", attribute, can_wait=True)


def _has_later_dtype(config: Any) -> bool:
    """The library's own classes have no other use for that key."""
    entries = vars(config)
    is_meant = type(config).__module__.startswith("transformers.models.") or series(written_by(entries)) >= _RENAMED_IN
    return is_meant and isinstance(entries.get("dtype"), str) and entries["dtype"] in _NAMES


def _without_stale_dtype(config: Any, entries: Entries) -> None:
    for section in sections(entries) if series(written_by(vars(config))) >= _RENAMED_IN else ():
        if section.get("dtype") in _NAMES and section.get("torch_dtype"):
            del section["dtype"]
