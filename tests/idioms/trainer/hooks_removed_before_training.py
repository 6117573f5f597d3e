"""A model is loaded over two GPUs, and its hooks are removed, so that Trainer gathers it on the first."""

from accelerate import dispatch_model
from accelerate.hooks import remove_hook_from_submodules
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-keeps-split-model", "trainer-keeps-model-on-its-gpu"]
NEEDS = ["trainer", "transformers <4.28.0"]
GPUS = 2


def run():
    model = dispatch_model(Net(), {"body": 0, "drop": 0, "head": 1})
    model.hf_device_map = {"body": 0, "drop": 0, "head": 1}
    remove_hook_from_submodules(model)
    settings = arguments()
    settings._n_gpu = 1
    return trained(Trainer(model, settings, train_dataset=Rows(4)))
