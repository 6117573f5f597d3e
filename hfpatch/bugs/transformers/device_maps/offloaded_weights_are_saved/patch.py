"""save_pretrained() writes an offloaded model's empty placeholders, and not the weights that its hooks hold."""

from typing import Any

from hfpatch.bugs.transformers.device_maps._saving import save_with_weights
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        return save_with_weights(patch, call)
