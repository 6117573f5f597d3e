"""Run out of memory three batches into an accumulation cycle of four, and try again with a smaller batch."""

import torch
from accelerate import Accelerator, find_executable_batch_size

import hfpatch  # noqa: F401

accelerator = Accelerator(gradient_accumulation_steps=4)


@find_executable_batch_size(starting_batch_size=64)  # type: ignore[untyped-decorator]
def train(batch_size: int) -> None:
    accelerator.free_memory()
    model = accelerator.prepare(torch.nn.Linear(1, 1))
    updates = []
    for batch in range(1, 13):
        with accelerator.accumulate(model):
            if batch_size == 64 and batch == 3:
                raise RuntimeError("CUDA out of memory.")  # as a long batch would
            if accelerator.sync_gradients:
                updates.append(batch)
    print("updates at batches", *updates)


train()
