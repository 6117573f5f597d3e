"""Inference code imports peft and Trainer inside `try`, for features that this run does not use."""

import contextlib
import warnings

from accelerate import Accelerator

from tests.idioms.toys import gpt2, tokens

REACHES = [
    "peft-imports-on-old-accelerate",
    "peft-imports-on-other-transformers",
    "peft-imports-on-old-hub",
    "trainer-imports-on-old-accelerate",
]
NEEDS = ["peft"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as peft is first imported


def run():
    model = gpt2().eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an import that gets further may warn of more
        with contextlib.suppress(ImportError, RuntimeError):
            import peft  # noqa: F401
        with contextlib.suppress(ImportError, RuntimeError):
            from transformers import Trainer  # noqa: F401
    return Accelerator().prepare(model)(**tokens(1)[0]).loss
