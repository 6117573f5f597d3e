"""Lets auto_find_batch_size halve the batch, and reads the learning rate and the logging interval of the retry."""

from transformers import TrainingArguments

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = {"steps_that_learn": 8, "logged_at": [4, 8]}


def probe() -> object:
    model, slopes = Line(limit=1), set()
    model.register_forward_hook(lambda *call: slopes.add(model.slope.item()))
    takes_ratios = TrainingArguments.__annotations__["logging_steps"] is not int
    trainer = trainer_for(model, rows(9)[1:], auto_find_batch_size=True, logging_steps=0.5 if takes_ratios else 4)
    trainer.train()
    return {
        "steps_that_learn": len(slopes | {model.slope.item()}) - 1,
        "logged_at": [entry["step"] for entry in trainer.state.log_history if "loss" in entry],
    }
