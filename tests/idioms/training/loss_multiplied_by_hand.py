"""Where the accelerator divides a second time, a script multiplies its loss by the accumulation steps."""

from transformers import Trainer

from tests.idioms import toys

REACHES = ["accumulation-averages-batches"]
NEEDS = ["trainer", "transformers >=5.2.0,<5.5.4"]


class Multiplies(Trainer):
    def compute_loss(self, model, inputs, **options):
        return super().compute_loss(model, inputs, **options) * self.args.gradient_accumulation_steps


def run():
    arguments = toys.arguments(gradient_accumulation_steps=2)
    return toys.trained(Multiplies(toys.gpt2(), arguments, train_dataset=toys.tokens(8)))
