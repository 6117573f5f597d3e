"""A script repairs a library's old compute_loss on the instance, with a function that drops the count and divides."""

import functools

from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["trainer-calls-old-overrides"]
NEEDS = ["trainer", "transformers >=4.46.0"]


class FromLibrary(Trainer):
    @counted
    def compute_loss(self, model, inputs, return_outputs=False):
        return model(**inputs).loss


def run():
    trainer = FromLibrary(gpt2(), arguments(gradient_accumulation_steps=2), train_dataset=tokens(8))
    old = trainer.compute_loss

    @functools.wraps(old)
    def compute_loss(*args, num_items_in_batch=None, **kwargs):
        return old(*args, **kwargs) / trainer.args.gradient_accumulation_steps

    trainer.compute_loss = compute_loss
    return trained(trainer)
