"""Makes a frozen float and a frozen integer parameter under init_empty_weights."""

import torch
from accelerate import init_empty_weights

EXPECTED = {"floats": False, "integers": False}


def probe() -> object:
    module = torch.nn.Module()
    with init_empty_weights():
        module.floats = torch.nn.Parameter(torch.ones(1), requires_grad=False)
        module.integers = torch.nn.Parameter(torch.ones(1, dtype=torch.int8), requires_grad=False)
    return {name: parameter.requires_grad for name, parameter in module.named_parameters()}
