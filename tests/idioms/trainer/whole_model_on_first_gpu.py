"""The QLoRA recipe: device_map={"": 0}, a full evaluation in half precision before training, and one GPU in use."""

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-keeps-model-on-its-gpu", "trainer-full-eval-keeps-placement", "trainer-sends-inputs-to-model"]
NEEDS = ["trainer"]
GPUS = 1


def run():
    model = Net().to(0)
    model.hf_device_map = {"": 0}
    trainer = Trainer(model, arguments(), train_dataset=Rows(4), eval_dataset=Rows(3))
    return trainer.evaluate(), trained(trainer)
