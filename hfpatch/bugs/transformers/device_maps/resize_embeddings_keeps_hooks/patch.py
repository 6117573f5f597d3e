"""resize_token_embeddings() makes new layers, which lack the hooks that brought the inputs to their GPU."""

from typing import Any

from accelerate.hooks import add_hook_to_module
from torch import nn

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def with_hook_of(old: nn.Module, new: nn.Module) -> nn.Module:
        hook = vars(old).get("_hf_hook")
        # An offloading hook would put the old weights back.
        if hook is not None and "_hf_hook" not in vars(new) and not any(each.is_meta for each in old.parameters()):
            patch.fired()
            add_hook_to_module(new, hook)
        return new

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._get_resized_embeddings")
    def resized_embeddings(call: Call) -> Any:
        return with_hook_of(call.old_embeddings, call.proceed())

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._get_resized_lm_head")
    def resized_lm_head(call: Call) -> Any:
        return with_hook_of(call.old_lm_head, call.proceed())
