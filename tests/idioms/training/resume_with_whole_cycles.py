"""The data set is cut to whole accumulation cycles and kept in order, so that a resume goes on at the right batch."""

from torch.utils.data import SequentialSampler
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-counts-batches", "resume-keeps-data-order", "trainer-refuses-offloaded-weights"]
NEEDS = ["trainer", "transformers <4.46.0 or transformers >=4.48.3,<5.2.0", "not trainer-resumes-on-new-torch"]


class InOrder(Trainer):
    def _get_train_sampler(self, *dataset):
        return SequentialSampler(self.train_dataset)


def run():
    def trainer():
        settings = arguments(gradient_accumulation_steps=2, num_train_epochs=2, save_steps=3)
        return InOrder(Net(), settings, train_dataset=Rows(8))

    return trained(trainer()), trained(trainer(), "out/checkpoint-3")
