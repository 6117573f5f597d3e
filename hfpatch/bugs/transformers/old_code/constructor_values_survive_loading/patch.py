"""from_pretrained() skips or discards the values that a constructor gives its tensors."""

from transformers import modeling_utils

from hfpatch.bugs.transformers.old_code._loading import IS_FIVE, keep_constructor_values
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.only_if(IS_FIVE or hasattr(modeling_utils, "TORCH_INIT_FUNCTIONS"), "constructors fill their weights")
    keep_constructor_values(patch)
