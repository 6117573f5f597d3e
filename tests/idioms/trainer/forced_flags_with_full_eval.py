"""Projects force the model-parallel flags on every model. With a full evaluation, train() still moves it."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-full-eval-keeps-placement"]
NEEDS = ["trainer", "transformers <4.45.0"]
GPUS = 1


def run():
    model, settings = Net(), arguments()
    model.is_parallelizable = model.model_parallel = True
    settings.bf16_full_eval = True
    return trained(Trainer(model, settings, train_dataset=Rows(4)))
