"""On one GPU, an evaluation helper prepares whatever loader it is given, though the caller has done so already."""

from accelerate import Accelerator

from tests.idioms.toys import Net, loader

REACHES = ["prepare-wraps-once"]


def evaluate(accelerator, model, batches):
    return [model(**batch)["loss"].item() for batch in accelerator.prepare(batches)]


def run():
    accelerator = Accelerator()
    model, batches = accelerator.prepare(Net().eval(), loader(5))
    return evaluate(accelerator, model, batches), evaluate(accelerator, model, batches)
