"""peft imports an error from the place that it has moved to in a newer huggingface_hub than peft asks for."""

from huggingface_hub.utils import HFValidationError

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.add("huggingface_hub.errors:HFValidationError", HFValidationError, only_for="peft")
