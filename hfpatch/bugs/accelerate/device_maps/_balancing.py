"""What get_balanced_memory() reads of a model: its size, and that of the block for which each GPU gets extra room."""

from __future__ import annotations

from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.patching.handle import Call


def sizes_for(call: Call) -> dict[str, Any]:
    """As the function asks for them."""
    special = {"special_dtypes": call.special_dtypes} if "special_dtypes" in call else {}
    return modeling.compute_module_sizes(call.model, dtype=call.dtype, **special)


def balance_for(call: Call, total: float, block: float) -> Any:
    """Lets the installed version share out an empty model of two tensors that has these sizes."""
    # accelerate counts a bool as an eighth of a byte, which gives the fractions of a quantized model.
    dtype, per_byte = (torch.uint8, 1) if isinstance(total, int) else (torch.bool, 8)
    model = nn.Module()
    model.block = nn.Sequential()
    for holder, size in ((model.block, block), (model, total - block)):
        holder._buffers["bytes"] = torch.empty(int(size * per_byte), dtype=dtype, device="meta")
    unused = {name: None for name in ("dtype", "special_dtypes") if name in call}
    return call.proceed(model=model, no_split_module_classes=["Sequential"], **unused)
