"""The smallest Trainer run, and the import of peft."""

from __future__ import annotations

import importlib
import tempfile
from typing import Any

import torch


class Line(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(()))
        self.seen: list[int] = []

    def forward(self, x: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        self.seen += x.int().tolist()
        return {"loss": (self.slope * x - labels).square().mean()}


def line_trainer(cls: Any = None, **settings: Any) -> Any:
    """Four rows, one in each batch."""
    from transformers import Trainer, TrainingArguments

    settings = {"per_device_train_batch_size": 1, "num_train_epochs": 1, "save_strategy": "no", **settings}
    args = TrainingArguments(tempfile.mkdtemp(), report_to=[], disable_tqdm=True, optim="adamw_torch", **settings)
    rows = [{"x": float(row), "labels": 1.0} for row in range(4)]
    return (cls or Trainer)(model=Line(), args=args, train_dataset=rows)


def resumed_steps() -> int:
    first = line_trainer(save_strategy="steps", save_steps=3)
    first.train()
    second = line_trainer()
    second.train(resume_from_checkpoint=f"{first.args.output_dir}/checkpoint-3")
    return len(second.model.seen)


def peft_imports() -> bool:
    return hasattr(importlib.import_module("peft"), "get_peft_model")
