"""Long jobs resume with ignore_data_skip, which begins the epoch again and spares them the wait."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-keeps-data-order"]
NEEDS = ["trainer", "transformers <4.38.0"]


def run():
    def trainer():
        return Trainer(Net(), arguments(max_steps=5, save_steps=3, ignore_data_skip=True), train_dataset=Rows(4))

    return trained(trainer()), trained(trainer(), "out/checkpoint-3")
