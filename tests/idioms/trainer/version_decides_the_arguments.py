"""Scripts parse __version__, and look for names with hasattr(), to choose the arguments for their release."""

import accelerate
import transformers
from packaging.version import Version
from transformers import Trainer

from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["trainer-calls-old-overrides"]
NEEDS = ["trainer"]
COUNTS_ITEMS = Version(transformers.__version__) >= Version("4.46")


class Weighted(Trainer):
    if COUNTS_ITEMS:

        def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
            return 2 * super().compute_loss(model, inputs, num_items_in_batch=num_items_in_batch)
    else:

        def compute_loss(self, model, inputs, return_outputs=False):
            return 2 * super().compute_loss(model, inputs)


def run():
    found = [hasattr(Trainer, "get_batch_samples"), hasattr(accelerate, "PartialState"), accelerate.__version__]
    return found, trained(Weighted(gpt2(), arguments(gradient_accumulation_steps=2), train_dataset=tokens(8)))
