"""The workaround for a resume that keeps the old batch size: edit trainer_state.json."""

import json
from pathlib import Path

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-takes-new-batch-size"]
NEEDS = ["trainer", "transformers >=4.36.0"]


def run():
    def trainer(batch_size):
        settings = arguments(max_steps=4, save_steps=2, per_device_train_batch_size=batch_size, ignore_data_skip=True)
        return Trainer(Net(), settings, train_dataset=Rows(16))

    first = trained(trainer(4))
    file = Path("out/checkpoint-2/trainer_state.json")
    file.write_text(json.dumps({**json.loads(file.read_text()), "train_batch_size": 2}))
    return first, trained(trainer(2), "out/checkpoint-2")
