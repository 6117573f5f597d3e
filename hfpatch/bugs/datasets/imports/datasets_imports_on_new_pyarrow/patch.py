"""pyarrow's PyExtensionType stored a type as a pickle. The base that datasets gets here stores its two arguments."""

import json
from typing import Any

import pyarrow

from hfpatch.patching.handle import Patch


class ArrayType(pyarrow.ExtensionType):
    def __init__(self, storage_type: Any) -> None:
        super().__init__(storage_type, f"{type(self).__module__}.{type(self).__name__}")

    def __init_subclass__(cls: Any) -> None:
        if getattr(cls, "ndims", None):  # now, since a file may be read before any such type is made
            pyarrow.register_extension_type(cls((1,) * cls.ndims, "int64"))

    def __arrow_ext_serialize__(self) -> bytes:
        return json.dumps([self.shape, self.value_type]).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls: Any, storage_type: Any, serialized: bytes) -> Any:
        return cls(*json.loads(serialized))


def apply(patch: Patch) -> None:
    patch.add("pyarrow:PyExtensionType", ArrayType, only_for="datasets")
