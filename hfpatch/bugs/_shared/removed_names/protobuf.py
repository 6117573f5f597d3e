"""Stands in for a module that protoc generated, and that the installed protobuf refuses to run."""

from __future__ import annotations

import ast
import functools
import importlib.util
import sys
from typing import Any

from hfpatch.patching.handle import Patch

_NAMES = ("DESCRIPTOR", "ModelProto", "NormalizerSpec", "SelfTestData", "TrainerSpec")


def rebuild_sentencepiece_messages(patch: Patch, module: str) -> None:
    """The schema is the one in the module's own source, which is read when a message is first asked for."""
    loaded = sys.modules.get(module)
    patch.only_if(loaded is None, f"{module} has been imported as it is")
    spec: Any = importlib.util.find_spec(module)

    @functools.lru_cache(maxsize=None)
    def messages() -> dict[str, Any]:
        from google.protobuf.descriptor_pool import DescriptorPool
        from google.protobuf.internal import api_implementation

        source = spec.loader.get_data(spec.origin)
        if api_implementation.Type() == "python" and b"_descriptor.FileDescriptor(" in source:
            real = importlib.util.module_from_spec(spec)  # this parser, which people choose for that reason, runs it
            spec.loader.exec_module(real)
            return vars(real)
        pool = DescriptorPool()  # not the shared one, where another copy of the schema may stand
        pool.AddSerializedFile(_schema(source))
        file = pool.FindMessageTypeByName("sentencepiece.ModelProto").file
        patch.fired()
        return {"DESCRIPTOR": file, **_classes(file.message_types_by_name.values(), module)}

    def look_up(name: str) -> Any:
        if name not in _NAMES:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return messages()[name]

    patch.add(module, {"__getattr__": look_up, "__all__": _NAMES})


def _schema(source: bytes) -> bytes:
    constants = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return max((each for each in constants if isinstance(each, bytes)), key=len)


def _classes(descriptors: Any, module: str) -> dict[str, type]:
    from google.protobuf.message import Message
    from google.protobuf.reflection import GeneratedProtocolMessageType

    return {
        each.name: GeneratedProtocolMessageType(
            each.name, (Message,), {**_classes(each.nested_types, module), "DESCRIPTOR": each, "__module__": module}
        )
        for each in descriptors
    }
