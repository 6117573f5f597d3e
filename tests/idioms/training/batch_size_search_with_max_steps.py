"""With max_steps and a constant rate, a retry at a smaller batch has the same schedule, so nothing was wrong."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["batch-size-retry-plans-anew"]
NEEDS = ["trainer", "transformers <4.32.0"]


class Hungry(Net):
    def forward(self, x, labels):
        if len(x) > 2:
            raise RuntimeError("CUDA out of memory.")
        return super().forward(x, labels)


def run():
    settings = arguments(auto_find_batch_size=True, per_device_train_batch_size=4, max_steps=3)
    return trained(Trainer(Hungry(), settings, train_dataset=Rows(8)))
