"""peft imports an error from the place that it has moved to in a newer huggingface_hub than peft asks for."""

from __future__ import annotations

from huggingface_hub.utils import HFValidationError

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.loans import lend


def apply(patch: Patch) -> None:
    lend(patch, "peft", "huggingface_hub.errors", {"HFValidationError": HFValidationError})
