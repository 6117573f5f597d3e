import importlib

EXPECTED = True


def probe() -> bool:
    own = getattr(importlib.import_module("wandb.util"), "parse_version", None)  # from the fixed version on
    parse = own or importlib.import_module("wandb.sdk.verify.verify").parse_version
    return parse("0.9") < parse("0.10")
