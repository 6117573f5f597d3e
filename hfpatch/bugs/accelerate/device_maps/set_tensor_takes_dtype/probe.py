"""Sets a float and an integer tensor with dtype=float16."""

import torch
from accelerate.utils import set_module_tensor_to_device

EXPECTED = {"weight": "torch.float16", "num_batches_tracked": "torch.int64"}


def probe() -> object:
    module = torch.nn.BatchNorm1d(2)
    for name, value in (("weight", torch.ones(2)), ("num_batches_tracked", torch.tensor(2049))):
        set_module_tensor_to_device(module, name, "cpu", value=value, dtype=torch.float16)
    return {name: str(getattr(module, name).dtype) for name in ("weight", "num_batches_tracked")}
