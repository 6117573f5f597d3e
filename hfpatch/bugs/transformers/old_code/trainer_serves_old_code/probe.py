"""A callback that reads the tokenizer from its keywords."""

from typing import Any

from transformers import TrainerCallback

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = True


class Reader(TrainerCallback):
    got_it = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.got_it = "tokenizer" in kwargs


def probe() -> bool:
    trainer, reader = trainer_for(Line(), rows(2)), Reader()
    trainer.add_callback(reader)
    trainer.train()
    return reader.got_it
