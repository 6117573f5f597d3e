"""A model with a cache of tuples, through generate() and through greedy_search()."""

from __future__ import annotations

import torch

from hfpatch.bugs.transformers.old_code._probing import SumConfig, SumModel

EXPECTED = [[1, 2, 3, 6, 12]] * 2


def probe() -> list[list[int]] | str:
    model, prompt = SumModel(SumConfig()), torch.tensor([[1, 2]])
    if not hasattr(model, "greedy_search"):
        return "greedy_search() is gone"
    return [model.generate(prompt, max_length=5)[0].tolist(), model.greedy_search(prompt, max_length=5)[0].tolist()]
