"""The workaround for an offloaded model: a Trainer whose _move_model_to_device() does nothing."""

from accelerate import dispatch_model
from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments

REACHES = ["trainer-keeps-offloaded-model"]
NEEDS = ["trainer"]
GPUS = 1


class Staying(Trainer):
    @counted
    def _move_model_to_device(self, model, device):
        pass

    def _wrap_model(self, model, *args, **kwargs):
        return model


def run():
    model = dispatch_model(Net(), {"body": "cpu", "drop": 0, "head": 0}, main_device=0)
    model.hf_device_map = {"body": "cpu", "drop": 0, "head": 0}
    return Staying(model, arguments(), eval_dataset=Rows(3)).evaluate(), model
