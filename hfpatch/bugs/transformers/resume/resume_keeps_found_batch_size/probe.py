"""Resumes, after three of four steps, a run whose batch size had been halved."""

from hfpatch.bugs.transformers._probe_trainer import Line, checkpoint, rows, trainer_for

EXPECTED = {"steps": 4, "rows_after_resume": 1}


def probe() -> object:
    first = trainer_for(Line(limit=1), rows(4), auto_find_batch_size=True, save_strategy="steps", save_steps=3)
    first.train()
    model = Line(limit=1)
    steps = trainer_for(model, rows(4), auto_find_batch_size=True).train(checkpoint(first, 3)).global_step
    return {"steps": steps, "rows_after_resume": sum(map(len, model.batches))}
