"""Scripts make `model.state_dict()` return the adapter alone. Filtering that a second time leaves nothing."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("peft.utils.save_and_load:get_peft_model_state_dict")
    def adapter_weights(call: Call) -> Any:
        model, given = call.model, call.state_dict
        if "state_dict" not in vars(model) or not hasattr(model, "add_adapter"):  # before that, no key had a name
            return call.proceed()
        if given is None:
            given = model.state_dict()
        # Only an adapter's own file names its weights without the adapter's name.
        if not any(key.endswith(("lora_A.weight", "lora_embedding_A")) for key in given):
            return call.proceed(state_dict=given)
        patch.fired()
        return dict(given)
