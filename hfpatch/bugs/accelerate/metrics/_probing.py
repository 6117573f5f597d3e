"""Shared by the probes of gather_for_metrics()."""

from __future__ import annotations

from accelerate import Accelerator
from torch.utils.data import DataLoader


def gathered(accelerator: Accelerator, loader: DataLoader) -> list[int]:
    return [sample for batch in loader for sample in accelerator.gather_for_metrics(batch).tolist()]
