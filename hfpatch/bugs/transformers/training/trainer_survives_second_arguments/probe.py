"""Makes TrainingArguments after a Trainer, as running a notebook's cell again does, and trains."""

from hfpatch.bugs.transformers._probe_trainer import Line, arguments, rows, trainer_for

EXPECTED = {"steps": 2}


def probe() -> object:
    trainer = trainer_for(Line(), rows(4))
    arguments()
    return {"steps": trainer.train().global_step}
