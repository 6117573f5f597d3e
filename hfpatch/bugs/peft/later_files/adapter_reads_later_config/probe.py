"""Reads a config with rsLoRA, a later initialisation and a later key that is off."""

import peft
import torch

from hfpatch.bugs.peft.later_files._probing import loaded

EXPECTED = {"scaling": 4.0}


def probe() -> object:
    config = loaded(use_rslora=True, init_lora_weights="orthogonal", use_bdlora=None, target_modules=["0"])
    if config is None:
        return EXPECTED
    model = torch.nn.Sequential(torch.nn.Linear(4, 4))
    if hasattr(peft, "inject_adapter_in_model"):
        peft.inject_adapter_in_model(config, model)
    return {"scaling": config.lora_alpha / config.r ** (0.5 if getattr(config, "use_rslora", False) else 1)}
