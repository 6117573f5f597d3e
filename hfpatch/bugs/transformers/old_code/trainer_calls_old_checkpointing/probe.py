"""Trainer turns on the gradient checkpointing of a model that has its own method for that."""

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = True


class Checkpointing(Line):
    is_on = False

    def gradient_checkpointing_enable(self) -> None:
        self.is_on = True


def probe() -> bool:
    model = Checkpointing()
    trainer_for(model, rows(2), gradient_checkpointing=True).train()
    return model.is_on
