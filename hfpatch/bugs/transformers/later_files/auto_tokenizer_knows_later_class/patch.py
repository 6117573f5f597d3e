"""transformers 5 renamed PreTrainedTokenizerFast."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.auto.tokenization_auto:tokenizer_class_from_name")
    def tokenizer_class_from_name(call: Call) -> Any:
        found = call.proceed()
        if found is not None or call.class_name != "TokenizersBackend":
            return found
        patch.fired()
        return call.proceed(class_name="PreTrainedTokenizerFast")
