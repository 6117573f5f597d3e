"""The CPU time of loading a pickle of 20,000 tensors, with hfpatch against without."""

from __future__ import annotations

import gc
import json
import statistics
import tempfile
import time

import torch
from transformers import modeling_utils

import hfpatch

TENSORS, PAIRS = 20_000, 9


def seconds(file: str, patched: bool) -> float:
    hfpatch.activate(strict=True) if patched else hfpatch.deactivate()
    gc.collect()
    start = time.process_time()
    assert len(modeling_utils.load_state_dict(file)) == TENSORS
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".bin") as file:
        torch.save({f"layer.{number}": torch.zeros(1) for number in range(TENSORS)}, file.name)
        ratios = [seconds(file.name, True) / seconds(file.name, False) for _ in range(PAIRS)]
    print(json.dumps({"pickle": 100 * (statistics.median(ratios) - 1)}))
