"""Runs two trials, and looks whether the first one's optimizer still exists when the second model is made."""

from __future__ import annotations

import gc
import weakref
from typing import Any

from hfpatch.bugs.transformers._probe_trainer import Line, arguments, rows
from hfpatch.bugs.transformers.placement._probing import SearchingTrainer

EXPECTED = {"optimizer_is_held": False}


def probe() -> object:
    optimizers: list[Any] = []
    held = []

    def model_init() -> Line:
        gc.collect()
        held.append(any(each() is not None for each in optimizers))
        return Line()

    trainer = SearchingTrainer(model_init=model_init, args=arguments(), train_dataset=rows(2))
    for _ in range(2):
        trainer.train(trial={})
        optimizers.append(weakref.ref(trainer.optimizer))
    return {"optimizer_is_held": held[-1]}
