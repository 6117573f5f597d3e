"""Resumes with a batch size of 2 from a checkpoint that had 4."""

from hfpatch.bugs.transformers._probe_trainer import Line, checkpoint, rows, trainer_for

EXPECTED = {"batch_size": 2}


def probe() -> object:
    first = trainer_for(Line(), rows(8), 4, save_strategy="steps", save_steps=1)
    first.train()
    model = Line()
    trainer_for(model, rows(8), 2).train(checkpoint(first, 1))
    return {"batch_size": len(model.batches[0])}
