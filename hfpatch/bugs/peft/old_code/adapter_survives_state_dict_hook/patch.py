"""Scripts make `model.state_dict()` return the adapter alone. peft then finds none of its weights there."""

from typing import Any, Mapping

import peft

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(peft.PeftModel, "add_adapter"), "no key has an adapter's name")

    @patch.wrap("peft.utils.save_and_load:get_peft_model_state_dict")
    def adapter_weights(call: Call) -> Any:
        if "state_dict" not in vars(call.model):
            return call.proceed()
        given = call.model.state_dict() if call.state_dict is None else call.state_dict
        if not _is_narrowed(given):
            return call.proceed(state_dict=given)
        patch.fired()
        if len(call.model.peft_config) > 1:  # those weights are of one adapter, and nothing says of which
            return call.proceed(state_dict=type(call.model).state_dict(call.model))
        return dict(given)

    @patch.wrap("peft.utils.save_and_load:set_peft_model_state_dict")
    def load_adapter_weights(call: Call) -> Any:
        model = call.model
        if "state_dict" not in vars(model):
            return call.proceed()

        def state_dict(*args: Any, **kwargs: Any) -> Any:
            weights = model.state_dict(*args, **kwargs)
            if not _is_narrowed(weights):
                return weights
            patch.fired()
            return type(model).state_dict(model, *args, **kwargs)

        twin = object.__new__(type(model))  # with the very same layers
        vars(twin).update(vars(model), state_dict=state_dict)
        return call.proceed(model=twin)


def _is_narrowed(weights: Mapping[str, Any]) -> bool:
    """Only an adapter's own file names its weights without the adapter's name."""
    return any(key.endswith(("lora_A.weight", "lora_embedding_A")) for key in weights)
