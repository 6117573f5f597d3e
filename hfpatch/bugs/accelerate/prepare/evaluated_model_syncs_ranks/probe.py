"""Prepares a model for evaluation and then for training, on two ranks with different inputs."""

from typing import Any

import torch
from accelerate import Accelerator

from hfpatch.bugs.accelerate._probe_loaders import on_two_ranks

EXPECTED = {"gradient": 1.5}


def _step(accelerator: Accelerator) -> Any:
    model = torch.nn.Linear(1, 1, bias=False)
    if "evaluation_mode" in Accelerator.prepare_model.__code__.co_varnames:
        accelerator.prepare_model(model, evaluation_mode=True)
    prepared = accelerator.prepare(model)
    accelerator.backward(prepared(torch.tensor([1.0 + accelerator.process_index])).sum())
    return {"gradient": float(next(model.parameters()).grad or 0)}


def probe() -> Any:
    return on_two_ranks(_step)
