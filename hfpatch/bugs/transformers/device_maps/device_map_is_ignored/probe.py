"""Loads a model with a map that offloads a block, and looks whether it has."""

from hfpatch.bugs.transformers.device_maps._probing import WITH_DISK, placed, saved_gpt2

EXPECTED = {"offloaded": True}


def probe() -> object:
    model, path = saved_gpt2()
    return {"offloaded": placed(type(model), path, WITH_DISK).transformer.h[1].ln_1.weight.is_meta}
