"""compute_module_sizes and infer_auto_device_map on big empty models, with hfpatch against without."""

from __future__ import annotations

import gc
import json
import statistics
import time
from typing import Any, Callable

import transformers
from accelerate import init_empty_weights
from accelerate.utils import modeling
from torch import nn

import hfpatch

TENSORS = 10_000
PAIRS = 7


def plain(tensors: int) -> nn.Module:
    with init_empty_weights():
        return nn.Sequential(*(nn.Sequential(*(nn.Linear(4, 4) for _ in range(5))) for _ in range(tensors // 10)))


def gpt2(tensors: int) -> nn.Module:
    """With a tie that is only declared, which is the most work for hfpatch."""
    with init_empty_weights():
        model = transformers.GPT2Model(
            transformers.GPT2Config(n_layer=tensors // 12, n_embd=4, n_head=1, n_positions=2)
        )
        whole = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=0, n_embd=4, n_head=1))
    whole.transformer = model
    return whole


def loaded(tensors: int) -> nn.Module:
    return gpt2(tensors).to_empty(device="cpu")


def seconds(call: Callable[[], Any]) -> float:
    gc.collect()
    start = time.process_time()
    call()
    return time.process_time() - start


def against_unpatched(call: Callable[[], Any]) -> float:
    ratios = []
    for _ in range(PAIRS):
        hfpatch.deactivate()
        unpatched = seconds(call)
        hfpatch.activate(strict=True)
        ratios.append(seconds(call) / unpatched)
    return statistics.median(ratios)


def figures(build: Callable[[int], nn.Module]) -> dict[str, float]:
    model, smaller = build(TENSORS), build(TENSORS // 4)

    def sizes(of: nn.Module = model) -> Any:
        return modeling.compute_module_sizes(of)

    return {
        f"sizes-{build.__name__}": against_unpatched(sizes),
        f"plan-{build.__name__}": against_unpatched(lambda: modeling.infer_auto_device_map(model, {"cpu": 1 << 40})),
        f"growth-{build.__name__}": statistics.median(
            seconds(sizes) / seconds(lambda: sizes(smaller)) / 4 for _ in range(PAIRS)
        ),
    }


if __name__ == "__main__":
    print(json.dumps({**figures(plain), **figures(gpt2), **figures(loaded)}))
