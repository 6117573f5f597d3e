"""auto_find_batch_size is left on though the first size fits, and the job is resumed."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["batch-size-retry-plans-anew", "resume-keeps-found-batch-size"]
NEEDS = ["trainer"]


def run():
    def trainer():
        settings = arguments(auto_find_batch_size=True, num_train_epochs=2, save_strategy="epoch")
        return Trainer(Net(), settings, train_dataset=Rows(4))

    return trained(trainer()), trained(trainer(), "out/checkpoint-2")
