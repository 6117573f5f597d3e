"""Runs three trials under DeepSpeed, and says for each whether its optimizer is still in memory."""

import gc
import weakref

import torch
from accelerate import Accelerator, DeepSpeedPlugin

from tests.sharded import backends


def trial(accelerator):
    model = torch.nn.Linear(4, 4)
    engine, _ = accelerator.prepare(model, torch.optim.AdamW(model.parameters()))
    accelerator.backward(engine(torch.ones(1, 4)).sum())
    return weakref.ref(engine.optimizer)


def run(backend):
    backends.start(backend)
    config = backends.deepspeed_config(backend, train_micro_batch_size_per_gpu=1)
    accelerator, optimizers = Accelerator(deepspeed_plugin=DeepSpeedPlugin(hf_ds_config=config)), []
    for _ in range(3):
        optimizers.append(trial(accelerator))
        accelerator.free_memory()
    gc.collect()
    return {"held": [each() is not None for each in optimizers]}
