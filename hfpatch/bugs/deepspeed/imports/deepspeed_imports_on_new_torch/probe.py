import importlib

EXPECTED = True


def probe() -> bool:
    return hasattr(importlib.import_module("deepspeed"), "initialize")
