from __future__ import annotations

import importlib

import torch

EXPECTED = [[False, True, True, True], [False, False, False, True]]


def probe() -> list[list[bool]]:
    core = importlib.import_module("trl.core")
    logits = torch.tensor([[0.05, 0.1, 0.15, 0.7]]).log()
    return [
        core.top_k_top_p_filtering(logits, **each)[0].isfinite().tolist() for each in ({"top_k": 3}, {"top_p": 0.5})
    ]
