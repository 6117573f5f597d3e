"""Resumes a Trainer inside its second epoch, with a model that draws random numbers as dropout does."""

from __future__ import annotations

import torch
from transformers import Trainer, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler

from hfpatch.bugs._shared.probing.checkpoints import allow_numpy_state
from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same_batches": True}


class Recorder(torch.nn.Linear):
    def __init__(self) -> None:
        super().__init__(1, 1)
        self.seen: list[list[float]] = []

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        self.seen.append(x.tolist())
        return {"loss": self.weight.sum() * torch.rand(())}


class _Unseeded(Trainer):
    """As with group_by_length, the order comes from torch's global generator unless Trainer gives it another."""

    def _get_train_sampler(self, *dataset: object) -> object:
        sampler = super()._get_train_sampler(*dataset)
        is_seeded = getattr(sampler, "generator", None) is not None
        return sampler if is_seeded else LengthGroupedSampler(4, lengths=[1] * 12)


def probe() -> object:
    allow_numpy_state()
    run = folder()

    def train(checkpoint: str | None) -> Trainer:
        settings = {"per_device_train_batch_size": 4, "num_train_epochs": 2, "save_steps": 2, "optim": "sgd"}
        args = TrainingArguments(run, report_to=[], disable_tqdm=True, **settings)
        trainer = _Unseeded(model=Recorder(), args=args, train_dataset=[{"x": float(x)} for x in range(12)])
        trainer.train(checkpoint)
        return trainer

    whole = train(None)
    return {"same_batches": train(f"{run}/checkpoint-4").model.seen == whole.model.seen[4:]}
