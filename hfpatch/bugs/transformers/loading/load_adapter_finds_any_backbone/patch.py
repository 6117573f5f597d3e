"""The renaming takes off "base_model.model." only before another "model."."""

from typing import Any

from hfpatch.patching.handle import Call, Patch

_PREFIX = "base_model.model."


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.integrations.peft:PeftAdapterMixin.load_adapter")
    def load_adapter(call: Call) -> Any:
        patch.wake()
        return call.proceed()

    @patch.wrap("transformers.core_model_loading:rename_source_key", dormant=True)
    def rename_source_key(call: Call) -> Any:
        (name, pattern), known = call.proceed(), call.get("meta_state_dict") or ()
        if not name.startswith(_PREFIX) or name in known or name[len(_PREFIX) :] not in known:
            return name, pattern
        patch.fired()
        return name[len(_PREFIX) :], pattern
