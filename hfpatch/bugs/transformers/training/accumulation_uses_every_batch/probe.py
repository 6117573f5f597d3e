"""Trains two epochs of seven batches, in accumulation cycles of four."""

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = {"steps": 4, "rows": 28}


def probe() -> object:
    model = Line()
    steps = trainer_for(model, rows(14), gradient_accumulation_steps=4, num_train_epochs=2).train().global_step
    return {"steps": steps, "rows": sum(map(len, model.batches))}
