"""The workaround for a Trainer that passes use_seedable_sampler to an older Accelerator: drop the argument."""

from accelerate import Accelerator
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["accelerator-takes-seedable-sampler"]
NEEDS = ["accelerator-takes-seedable-sampler"]


def run():
    construct = Accelerator.__init__

    def without_it(self, *args, use_seedable_sampler=None, **kwargs):
        construct(self, *args, **kwargs)

    Accelerator.__init__ = without_it
    return trained(Trainer(Net(), arguments(num_train_epochs=2), train_dataset=Rows(6)))
