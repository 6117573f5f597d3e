from __future__ import annotations

import random
import tempfile

import numpy
import torch
from accelerate import Accelerator

EXPECTED = {"python": True, "numpy": True, "torch": True}


def draw() -> dict[str, float]:
    return {"python": random.random(), "numpy": numpy.random.rand(), "torch": torch.rand(()).item()}


def probe() -> dict[str, bool]:
    accelerator, folder = Accelerator(), tempfile.mkdtemp()
    accelerator.save_state(folder)
    first = draw()
    accelerator.load_state(folder)
    return {name: number == first[name] for name, number in draw().items()}
