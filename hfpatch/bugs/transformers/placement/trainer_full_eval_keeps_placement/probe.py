"""Trains a model-parallel model with bf16_full_eval, up to its first step."""

from hfpatch.bugs._shared.probing.models import on_main_gpu, split_over_two_gpus
from hfpatch.bugs.transformers.placement._probing import trainer_for

EXPECTED = {"moved": False}


def probe() -> object:
    model = split_over_two_gpus()
    model.is_parallelizable = model.model_parallel = True  # the oldest versions do not read the device map
    trainer_for(model, bf16_full_eval=True).train_to_first_step()
    return {"moved": on_main_gpu(model)}
