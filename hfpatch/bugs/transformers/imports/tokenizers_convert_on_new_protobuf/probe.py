from __future__ import annotations

import importlib
from typing import Any

from hfpatch.bugs._shared.probing.sentencepiece_model import READ, read_with

EXPECTED = READ


def probe() -> list[Any]:
    converters = importlib.import_module("transformers.convert_slow_tokenizer")
    if hasattr(converters, "import_protobuf"):
        return read_with(converters.import_protobuf())
    return read_with(importlib.import_module("transformers.utils.sentencepiece_model_pb2"))
