"""Scripts look at a signature, or catch the TypeError, to choose between an argument's old and new name."""

import dataclasses
import inspect
import pickle

from accelerate import Accelerator
from transformers import Trainer, TrainingArguments

from tests.idioms import toys

REACHES = [
    "redeclared-arguments-are-honoured",
    "arguments-take-old-names",
    "trainer-takes-old-arguments",
    "accelerator-takes-old-arguments",
]
NEEDS = ["trainer", "transformers >=4.51.0"]


@dataclasses.dataclass
class Translating(TrainingArguments):
    evaluation_strategy: str = "no"

    def __post_init__(self):
        self.eval_strategy = self.evaluation_strategy
        super().__post_init__()


class ByHand(TrainingArguments):
    def __init__(self, evaluation_strategy, **kwargs):
        super().__init__(eval_strategy="epoch" if evaluation_strategy else "no", **kwargs)


def run():
    known = [list(inspect.signature(each).parameters) for each in (Translating, Trainer, Accelerator)]
    try:
        chosen = TrainingArguments("out", evaluation_strategy="epoch", report_to=[])
    except TypeError:
        chosen = TrainingArguments("out", eval_strategy="epoch", report_to=[])
    own = Translating("out", evaluation_strategy="epoch", report_to=[]), ByHand(True, output_dir="out", report_to=[])
    strategies = [pickle.loads(pickle.dumps(each)).eval_strategy.value for each in (chosen, *own)]
    trainer = Trainer(toys.Net(), toys.arguments(), None, toys.Rows(4))
    return known, strategies, hasattr(own[1], "evaluation_strategy"), toys.trained(trainer)
