"""The no_trainer examples' evaluation: gather_for_metrics() on a tuple and on a repeated loss, over an uneven set."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, loader

REACHES = ["gather-metrics-keeps-even-batch", "gather-metrics-respects-drop-last", "gather-metrics-trims-objects"]
RANKS = 2


def run():
    accelerator, gathered = Accelerator(cpu=True), []
    model, batches = accelerator.prepare(Net().eval(), loader(7))
    for _ in range(2):
        for batch in batches:
            with torch.no_grad():
                output = model(**batch)
            gathered.append(accelerator.gather_for_metrics((output["logits"], batch["labels"])))
            gathered.append(accelerator.gather_for_metrics(output["loss"].repeat(2)))
    return gathered
