"""Research code holds its own copy of trainer.py, which uses the installed callbacks, arguments and accelerate."""

import importlib.util

import transformers

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-keeps-data-order", "accumulation-uses-every-batch"]
NEEDS = ["trainer"]


def run():
    spec = importlib.util.spec_from_file_location("transformers.own_trainer", transformers.trainer.__file__)
    own = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(own)
    return trained(own.Trainer(Net(), arguments(save_steps=2), train_dataset=Rows(6)))
