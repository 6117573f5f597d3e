"""from_pretrained() looks for "llava" and the like in the name of the class, and not in those of its bases."""

from typing import Any

from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.ARGUMENTS)
    def from_pretrained(call: Call) -> Any:
        cls, table = call.cls, "_checkpoint_conversion_mapping"
        if "key_mapping" in call or _is_known(cls) or not getattr(cls, table, None):
            return call.proceed()
        owner = next(each for each in cls.__mro__ if table in vars(each))
        if not _is_known(owner):
            return call.proceed()
        patch.acted()  # the checkpoint may have the new names already
        return call.proceed(key_mapping=getattr(cls, table))


def _is_known(cls: type) -> bool:
    return any(name in cls.__name__.lower() for name in getattr(modeling_utils, "VLMS", ()))
