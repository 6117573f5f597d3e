"""The workaround for a model on GPU 1 that has no hooks: a Trainer that sends the inputs there and the loss back."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-sends-inputs-to-model"]
NEEDS = ["trainer-sends-inputs-to-model", "transformers <4.46.0"]  # later ones pass compute_loss() a count
GPUS = 2


class OnSecond(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        return model(**{name: each.to(1) for name, each in inputs.items()})["loss"].to(0)


def run():
    model = Net().to(1)
    model.hf_device_map = {"": 1}
    return trained(OnSecond(model, arguments(), train_dataset=Rows(4)))
