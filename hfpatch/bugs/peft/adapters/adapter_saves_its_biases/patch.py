"""get_peft_model_state_dict() looks for `LAYER.bias`, which has become `LAYER.base_layer.bias`."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("peft.utils.save_and_load:get_peft_model_state_dict")
    def get_peft_model_state_dict(call: Call) -> Any:
        configs = getattr(call.model, "peft_config", None)
        config = configs.get(call.get("adapter_name")) if isinstance(configs, dict) else None
        if getattr(config, "bias", None) != "lora_only":
            return call.proceed()
        model = getattr(call.model, "_orig_mod", call.model) if call.get("unwrap_compiled") else call.model
        whole = model.state_dict() if call.state_dict is None else call.state_dict
        saved = call.proceed(state_dict=whole)
        names = {f"{name.partition('.lora_')[0]}.base_layer.bias" for name in saved if ".lora_" in name}
        lost = {name: each for name, each in whole.items() if name in names and name not in saved}
        if lost:
            patch.fired()
        return {**saved, **lost}
