"""The advice for a model that is split over GPUs: Accelerator(device_placement=False), and move the inputs by hand."""

from accelerate import Accelerator, dispatch_model

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-keeps-dispatched-model", "prepare-moves-unmapped-modules"]
GPUS = 2


def run():
    accelerator = Accelerator(device_placement=False)
    net = dispatch_model(Net(), {"body": 0, "drop": 0, "head": 1})
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(4))
    for batch in batches:
        train_on({"x": batch["x"].to(0)}, accelerator, model, optimizer)
    return model
