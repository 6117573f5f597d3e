from __future__ import annotations

import importlib
from typing import Any

from hfpatch.patching.probing.sentencepiece_model import READ, read_with

EXPECTED = READ


def probe() -> list[Any]:
    return read_with(importlib.import_module("transformers.utils.sentencepiece_model_pb2"))
