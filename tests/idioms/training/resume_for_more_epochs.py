"""A finished run is resumed with more epochs, so the checkpoint's planned steps no longer match the arguments."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-keeps-found-batch-size", "resume-takes-new-batch-size"]
NEEDS = ["trainer"]


def run():
    def trainer(epochs):
        settings = arguments(auto_find_batch_size=True, num_train_epochs=epochs, save_strategy="epoch")
        return Trainer(Net(), settings, train_dataset=Rows(4))

    return trained(trainer(1)), trained(trainer(2), True)
