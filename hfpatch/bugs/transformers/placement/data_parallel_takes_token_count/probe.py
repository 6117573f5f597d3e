"""Divides a batch and Trainer's token count between two GPUs, as DataParallel does."""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from unittest import mock

import torch
from torch.nn.parallel import _functions

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = {"rows": 4}


def probe() -> object:
    trainer, batch = trainer_for(Line(), rows(4)), {"labels": torch.ones(4, 2)}
    trainer.args._n_gpu, trainer.model_accepts_loss_kwargs = 2, True
    if hasattr(trainer, "get_batch_samples"):
        device = [torch.device("cpu")] * ("device" in inspect.signature(trainer.get_batch_samples).parameters)
        batch["num_items_in_batch"] = trainer.get_batch_samples(iter([dict(batch)]), 1, *device)[1]
    # In place of the one call that needs CUDA.
    with mock.patch.object(_functions.Scatter, "apply", lambda gpus, sizes, dim, whole: whole.chunk(len(gpus), dim)):
        _, shares = torch.nn.DataParallel.scatter(SimpleNamespace(dim=0), (), batch, [0, 1])
    return {"rows": sum(len(each["labels"]) for each in shares)}
