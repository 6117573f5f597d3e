"""Adds tokens to an embedding that has a hook."""

from accelerate.hooks import AlignDevicesHook, add_hook_to_module

from hfpatch.bugs.transformers.device_maps._probing import saved_gpt2

EXPECTED = {"has_hook": True}


def probe() -> object:
    model, _ = saved_gpt2()
    add_hook_to_module(model.get_input_embeddings(), AlignDevicesHook("cpu"))
    return {"has_hook": hasattr(model.resize_token_embeddings(16), "_hf_hook")}
