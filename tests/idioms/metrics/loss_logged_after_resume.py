"""diffusers' scripts gather the loss for logging, also in the resumed epoch that skip_first_batches() gives."""

from accelerate import Accelerator

from tests.idioms.toys import loader

REACHES = ["skip-batches-keeps-remainder", "skip-batches-keeps-epoch", "reduce-keeps-shape"]
NEEDS = ["accelerate >=0.17.0"]
MAY_HEAR = ["reduce-keeps-shape"]
RANKS = 2


def run():
    accelerator, logged = Accelerator(cpu=True), []
    batches = accelerator.prepare(loader(12))
    for batch in accelerator.skip_first_batches(batches, 1):
        loss = batch["x"].mean()
        logged += [accelerator.gather(loss.repeat(2)).mean(), accelerator.reduce(loss, "sum")]
    accelerator.wait_for_everyone()
    return logged, [accelerator.gather_for_metrics(batch["x"]) for batch in batches]
