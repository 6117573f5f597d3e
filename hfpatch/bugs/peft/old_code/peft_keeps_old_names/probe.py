"""A class that has moved."""

import peft

EXPECTED = True


def probe() -> bool:
    return getattr(peft.utils, "PeftConfig", None) is peft.PeftConfig
