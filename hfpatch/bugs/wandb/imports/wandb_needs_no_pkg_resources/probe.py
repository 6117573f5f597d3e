import importlib

EXPECTED = True


def probe() -> bool:
    parse = importlib.import_module("wandb.sdk.verify.verify").parse_version
    return parse("0.9") < parse("0.10")
