"""Compares reported sizes with the bytes of the real models."""

from __future__ import annotations

import torch
from accelerate import init_empty_weights
from accelerate.utils import compute_module_sizes

from hfpatch.bugs.accelerate.device_maps._probing import Tied, bytes_of

EXPECTED = {"declared_ties": 1, "ties_made_while_empty": 1, "bool": 1, "non_persistent": 1, "integer_under_dtype": 1}


def probe() -> object:
    with init_empty_weights():
        declared, made = Tied(), Tied().tie_weights()
    real = Tied().tie_weights()

    def buffer_ratio(dtype: torch.dtype, persistent: bool = True, load_as: torch.dtype | None = None) -> float:
        holder = torch.nn.Module()
        holder.register_buffer("table", torch.zeros(64, dtype=dtype), persistent=persistent)
        return compute_module_sizes(holder, dtype=load_as)[""] / bytes_of(holder)

    return {
        "declared_ties": compute_module_sizes(declared)[""] / bytes_of(real),
        "ties_made_while_empty": compute_module_sizes(made)[""] / bytes_of(real),
        "bool": buffer_ratio(torch.bool),
        "non_persistent": buffer_ratio(torch.bool, persistent=False),
        "integer_under_dtype": buffer_ratio(torch.int64, load_as=torch.float16),
    }
