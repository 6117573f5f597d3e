"""Since 4.51 from_pretrained() builds every model with empty weights, so a new weight loses its starting value."""

from __future__ import annotations

from typing import Any

from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._loading import keep_constructor_values
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedModel, "get_init_context"), "models are built with their weights")
    if hasattr(PreTrainedModel, "get_expanded_tied_weights_keys"):
        keep_constructor_values(patch, is_foreign, lambda model: is_foreign(type(model)))
        return

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.get_init_context")
    def init_context(call: Call) -> Any:
        contexts = call.proceed()
        if call.is_quantized or not is_foreign(call.cls) or not patch.written_before("transformers", "4.51.0"):
            return contexts
        patch.acted()
        return [
            each for each in contexts if getattr(getattr(each, "gen", None), "__name__", "") != "init_empty_weights"
        ]
