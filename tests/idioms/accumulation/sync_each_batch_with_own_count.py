"""With sync_each_batch the optimizer would step on every batch, so the script counts the batches itself."""

from accelerate import Accelerator
from accelerate.utils import GradientAccumulationPlugin

from tests.idioms.toys import Net, adamw, loader

REACHES = ["sync-each-batch-accumulates"]
NEEDS = ["accelerate >=0.28.0"]
CORRECTS = ["sync-each-batch-accumulates"]


def run():
    plugin = GradientAccumulationPlugin(num_steps=2, sync_each_batch=True)
    accelerator, net = Accelerator(gradient_accumulation_plugin=plugin), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(10))
    for _ in range(2):
        for number, batch in enumerate(batches, 1):
            with accelerator.accumulate(model):
                accelerator.backward(model(**batch)["loss"])
                if number % 2 == 0 or number == len(batches):
                    optimizer.step()
                    optimizer.zero_grad()
    return model
