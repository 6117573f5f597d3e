"""RLHF loops park a model on the CPU between phases, and prepare() it again to bring it back. They save nothing."""

from accelerate import Accelerator

from tests.idioms.toys import Net, loader

REACHES = ["prepare-registers-model-once"]
GPUS = 1


def run():
    accelerator, model, losses = Accelerator(), Net(), []
    batches = accelerator.prepare(loader(4))
    for _ in range(2):
        model = accelerator.prepare(model)
        losses += [model(**batch)["loss"].detach() for batch in batches]
        model.cpu()
    return losses, model
