"""A Trainer on the CPU, and a model that remembers its batches."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer, TrainingArguments

from hfpatch.bugs._shared.probing.folders import folder


class Line(torch.nn.Module):
    """Runs out of memory above `limit` rows."""

    def __init__(self, limit: int = 1000) -> None:
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))
        self.limit = limit
        self.batches: list[list[int]] = []

    def forward(self, x: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        if len(x) > self.limit:
            raise RuntimeError("CUDA out of memory. This is a probe's doing.")
        self.batches.append(x.long().tolist())
        return {"loss": (self.slope * x - labels).pow(2).mean() / 100}


def rows(count: int) -> list[dict[str, float]]:
    return [{"x": float(number), "labels": 2.0 * number} for number in range(count)]


def arguments(batch: int = 2, **settings: Any) -> TrainingArguments:
    on_cpu = "use_cpu" if "use_cpu" in inspect.signature(TrainingArguments).parameters else "no_cuda"
    usual = {"output_dir": folder(), "report_to": [], "disable_tqdm": True, "save_strategy": "no", on_cpu: True}
    usual.update(num_train_epochs=1, optim="sgd", learning_rate=0.01, per_device_train_batch_size=batch)
    return TrainingArguments(**{**usual, **settings})


def trainer_for(model: torch.nn.Module, data: Any, batch: int = 2, cls: type = Trainer, **settings: Any) -> Trainer:
    return cls(model=model, args=arguments(batch, **settings), train_dataset=data)


def checkpoint(trainer: Trainer, step: int) -> str:
    """With only the weights and the counters: some versions cannot load the rest beside some versions of torch."""
    path = Path(trainer.args.output_dir, f"checkpoint-{step}")
    for file in (*path.glob("*.pt"), *path.glob("*.pth")):
        file.unlink()
    return str(path)
