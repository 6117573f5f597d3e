"""peft imports an error from the place that it has moved to in a newer huggingface_hub than peft asks for."""

from __future__ import annotations

import importlib.util

from huggingface_hub.utils import HFValidationError

from hfpatch.patching.handle import Patch

_ERRORS = "huggingface_hub.errors"


def apply(patch: Patch) -> None:
    if importlib.util.find_spec(_ERRORS):
        patch.only_if(not hasattr(importlib.import_module(_ERRORS), "HFValidationError"), "the error is there")
        patch.add(f"{_ERRORS}:HFValidationError", HFValidationError)
    else:
        patch.add_module(_ERRORS, {"HFValidationError": HFValidationError})
    patch.fired()
