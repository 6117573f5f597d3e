"""alpaca-lora and qlora set is_parallelizable and model_parallel, so that Trainer leaves a split model alone."""

from accelerate import dispatch_model
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-keeps-split-model", "trainer-keeps-offloaded-model", "trainer-sends-inputs-to-model"]
NEEDS = ["trainer"]
GPUS = 2


def run():
    model = dispatch_model(Net(), {"body": 0, "drop": 0, "head": 1})
    model.hf_device_map = {"body": 0, "drop": 0, "head": 1}
    model.is_parallelizable = model.model_parallel = True
    trainer = Trainer(model, arguments(), train_dataset=Rows(4))
    return trained(trainer), trainer.args.n_gpu
