"""A baseline is measured with the model prepared for evaluation, and the same model is then prepared for training."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-registers-model-once"]
NEEDS = ["accelerate >=0.20.0"]
RANKS = 2


def run():
    accelerator, net = Accelerator(cpu=True), Net()
    batches = accelerator.prepare(loader(8))
    model = accelerator.prepare_model(net, evaluation_mode=True)
    with torch.no_grad():
        baseline = [model(**batch)["loss"] for batch in batches]
    model, optimizer = accelerator.prepare(model, adamw(net))
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
    return baseline, model
