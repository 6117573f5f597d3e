"""The usual repair for the new arguments of 4.46: add *args and **kwargs to each override, and ignore them."""

from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["trainer-calls-old-overrides", "accumulation-matches-large-batch"]
NEEDS = ["trainer", "transformers >=4.46.0", "transformers <4.46.0 or transformers >=4.48.3,<5.2.0"]


class Lenient(Trainer):
    @counted
    def compute_loss(self, model, inputs, return_outputs=False, **kwargs):
        output = model(**inputs)
        return (output.loss, output) if return_outputs else output.loss

    @counted
    def training_step(self, model, inputs, *args):
        return super().training_step(model, inputs)

    @counted
    def log(self, logs, *args):
        super().log({**logs, "mine": 1})


def run():
    settings = arguments(gradient_accumulation_steps=2, eval_steps=2)
    return trained(Lenient(gpt2(), settings, train_dataset=tokens(8), eval_dataset=tokens(2)))
