"""Evaluates a split model in bfloat16, up to its first batch."""

from typing import Any

from hfpatch.bugs._shared.probing.models import on_main_gpu, split_over_two_gpus
from hfpatch.bugs.transformers.placement._probing import trainer_for

EXPECTED = {"moved": False, "dtype": "torch.bfloat16"}


class _FirstBatch(Exception):
    pass


def _stop(*args: Any, **kwargs: Any) -> None:
    raise _FirstBatch


def probe() -> object:
    model = split_over_two_gpus()
    trainer = trainer_for(model, bf16_full_eval=True)
    trainer.prediction_step = _stop
    trainer._wrap_model = lambda model, *args, **kwargs: model
    if hasattr(trainer, "accelerator"):
        trainer.accelerator._models = [model]  # it counts as prepared, or another bug would move it
    try:
        trainer.evaluate([0])
    except _FirstBatch:
        return {"moved": on_main_gpu(model), "dtype": str(model.first.weight.dtype)}
    raise RuntimeError("Trainer evaluated no batch")
