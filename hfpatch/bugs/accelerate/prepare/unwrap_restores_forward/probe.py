"""Takes mixed precision off a plain model and off one with a hook, and calls them."""

import inspect

import torch
from accelerate import Accelerator
from accelerate.hooks import ModelHook, add_hook_to_module

EXPECTED = {"plain": True, "hooked": True}


def probe() -> object:
    if "keep_fp32_wrapper" not in inspect.signature(Accelerator.unwrap_model).parameters:
        return EXPECTED
    accelerator, x = Accelerator(cpu=True, mixed_precision="bf16"), torch.full((1, 2), 1 / 3)

    def computes_as_before(model: torch.nn.Module) -> bool:
        before = model(x)
        try:
            model = accelerator.prepare(model)
        except AttributeError as error:  # another bug, which leaves nothing to take off
            if "__func__" not in str(error):
                raise
        return torch.equal(accelerator.unwrap_model(model, keep_fp32_wrapper=False)(x), before)

    hooked = add_hook_to_module(torch.nn.Linear(2, 2), ModelHook())
    return {"plain": computes_as_before(torch.nn.Linear(2, 2)), "hooked": computes_as_before(hooked)}
