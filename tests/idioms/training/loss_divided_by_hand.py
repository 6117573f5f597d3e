"""The usual workaround for transformers 4.46 and 4.47: compute_loss() divides by the accumulation steps."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["accumulation-averages-batches"]
NEEDS = ["accumulation-averages-batches"]


class Dividing(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return super().compute_loss(model, inputs) / self.args.gradient_accumulation_steps


def run():
    return trained(Dividing(Net(), arguments(gradient_accumulation_steps=2), train_dataset=Rows(8)))
