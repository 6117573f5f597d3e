"""Divides a batch and Trainer's token count between two GPUs, as DataParallel does."""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from unittest import mock

import torch
from torch.nn.parallel import _functions
from transformers import Trainer

from hfpatch.bugs.transformers._probe_trainer import Line, arguments

EXPECTED = {"loss": 1.0}


class _OnTwoGpus(torch.nn.Module):
    """Each token has a loss of 1."""

    def forward(self, **batch: object) -> dict[str, torch.Tensor]:
        # In place of the one call that needs CUDA.
        with mock.patch.object(_functions.Scatter, "apply", lambda gpus, _, dim, whole: whole.chunk(len(gpus), dim)):
            _, shares = torch.nn.DataParallel.scatter(SimpleNamespace(dim=0), (), batch, [0, 1])
        tokens = [each["labels"].eq(1).sum() for each in shares]
        counts = [each.get("num_items_in_batch", own) for each, own in zip(shares, tokens)]
        losses = [(own / count).reshape(()) for own, count in zip(tokens, counts)]
        return {"loss": torch.stack(losses)}


def probe() -> object:
    args, batch, count = arguments(), {"labels": torch.tensor([[-100, 1, 1]] * 4)}, {}
    args._n_gpu = 2
    trainer = Trainer(model=Line(), args=args)
    trainer.model_accepts_loss_kwargs = True
    if hasattr(trainer, "get_batch_samples"):
        device = [torch.device("cpu")] * ("device" in inspect.signature(trainer.get_batch_samples).parameters)
        count["num_items_in_batch"] = trainer.get_batch_samples(iter([dict(batch)]), 1, *device)[1]
    return {"loss": trainer.compute_loss(_OnTwoGpus(), batch, **count).mean().item()}
