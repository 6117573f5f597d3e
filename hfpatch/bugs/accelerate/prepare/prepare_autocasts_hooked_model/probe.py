"""Prepares a model with a hook, as every dispatched model has, for bfloat16."""

import torch
from accelerate import Accelerator
from accelerate.hooks import ModelHook, add_hook_to_module

EXPECTED = {"as_without_hook": True}


def probe() -> object:
    accelerator, x = Accelerator(cpu=True, mixed_precision="bf16"), torch.full((1, 2), 1 / 3)
    plain, hooked = torch.nn.Linear(2, 2), add_hook_to_module(torch.nn.Linear(2, 2), ModelHook())
    hooked.load_state_dict(plain.state_dict())
    plain, hooked = accelerator.prepare(plain, hooked)
    return {"as_without_hook": torch.equal(hooked(x), plain(x))}
