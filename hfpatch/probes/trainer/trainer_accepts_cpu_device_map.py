"""Gives Trainer a model whose device map names no GPU."""

from __future__ import annotations

from hfpatch.probes._support import wholly_on
from hfpatch.probes.trainer._support import trainer_for

EXPECTED = {"model_parallel": False}


def probe() -> object:
    return {"model_parallel": trainer_for(wholly_on("cpu"), gpu=False).is_model_parallel}
