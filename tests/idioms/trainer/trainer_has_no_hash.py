"""A Trainer subclass compares by value, as a dataclass does, and so has no hash."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-sends-inputs-to-model", "accumulation-matches-large-batch"]
NEEDS = ["trainer", "transformers <4.46.0 or transformers >=4.48.3,<5.2.0"]


class Comparable(Trainer):
    def __eq__(self, other):
        return self.args == other.args


def run():
    settings = arguments(gradient_accumulation_steps=2, eval_steps=2)
    return trained(Comparable(Net(), settings, train_dataset=Rows(8), eval_dataset=Rows(2)))
