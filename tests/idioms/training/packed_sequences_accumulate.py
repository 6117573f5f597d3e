"""Pre-training packs every row to one length, so accumulation is exact. The subclass counts its own operations."""

from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["accumulation-matches-large-batch", "accumulation-uses-every-batch", "data-seed-sets-order"]
NEEDS = ["trainer", "transformers <4.46.0 or transformers >=4.48.3,<5.2.0"]


class Metered(Trainer):
    @counted
    def floating_point_ops(self, inputs):
        return inputs["input_ids"].numel()


def run():
    settings = arguments(gradient_accumulation_steps=2, seed=3, data_seed=3)
    return trained(Metered(gpt2(), settings, train_dataset=tokens(8)))
