"""Prepare a model and its optimizer twice, as a notebook cell that is run again does, and save."""

import os
import tempfile

import torch
from accelerate import Accelerator

import hfpatch  # noqa: F401

accelerator = Accelerator()
model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(2):
    model, optimizer = accelerator.prepare(model, optimizer)
with tempfile.TemporaryDirectory() as folder:
    accelerator.save_state(folder)
    counts = {kind: sum(kind in name for name in os.listdir(folder)) for kind in ("model", "optimizer")}
print(", ".join(f"{kind} files: {count}" for kind, count in counts.items()))
