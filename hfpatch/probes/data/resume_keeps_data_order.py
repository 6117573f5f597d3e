"""Resumes a Trainer inside its second epoch, with a model that draws random numbers as dropout does."""

from __future__ import annotations

import torch
from transformers import Trainer, TrainingArguments

from hfpatch.probes._support import folder
from hfpatch.probes.saved_state._support import allow_numpy_state

EXPECTED = {"same_batches": True}


class Recorder(torch.nn.Linear):
    def __init__(self) -> None:
        super().__init__(1, 1)
        self.seen: list[list[float]] = []

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        self.seen.append(x.tolist())
        return {"loss": self.weight.sum() * torch.rand(())}


def probe() -> object:
    allow_numpy_state()
    run = folder()

    def train(checkpoint: str | None) -> list[list[float]]:
        settings = {"per_device_train_batch_size": 4, "num_train_epochs": 2, "save_steps": 4, "optim": "sgd"}
        args = TrainingArguments(run, report_to=[], disable_tqdm=True, **settings)
        model = Recorder()
        Trainer(model=model, args=args, train_dataset=[{"x": float(x)} for x in range(12)]).train(checkpoint)
        return model.seen

    whole = train(None)
    return {"same_batches": train(f"{run}/checkpoint-4") == whole[4:]}
