"""The first LLaMA checkpoints name their tokenizer as it was spelled before the model's release."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.auto.tokenization_auto:tokenizer_class_from_name")
    def class_from_name(call: Call) -> Any:
        found = call.proceed()
        if found is None and str(call.class_name).startswith("LLaMATokenizer"):
            found = call.proceed(class_name=call.class_name.replace("LLaMA", "Llama"))
            patch.fired()
        return found
