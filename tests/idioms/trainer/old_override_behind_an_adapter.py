"""An old compute_loss from a library stays as it is, and the script's own training_step calls it in the old way."""

from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-calls-old-overrides"]
NEEDS = ["trainer"]


class FromLibrary(Trainer):
    @counted
    def compute_loss(self, model, inputs, return_outputs=False):
        return model(**inputs)["loss"]


class Adapted(FromLibrary):
    def training_step(self, model, inputs, num_items_in_batch=None):
        loss = self.compute_loss(model.train(), inputs) / self.args.gradient_accumulation_steps
        loss.backward()
        return loss.detach()


def run():
    return trained(Adapted(Net(), arguments(gradient_accumulation_steps=2), train_dataset=Rows(8)))
