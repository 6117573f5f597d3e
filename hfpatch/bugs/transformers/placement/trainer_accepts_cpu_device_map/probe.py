"""Gives Trainer a model whose device map names no GPU."""

from hfpatch.bugs._shared.probing.models import wholly_on
from hfpatch.bugs.transformers.placement._probing import trainer_for

EXPECTED = {"model_parallel": False}


def probe() -> object:
    return {"model_parallel": trainer_for(wholly_on("cpu"), gpu=False).is_model_parallel}
