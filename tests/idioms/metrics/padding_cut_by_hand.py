"""The recipe from before gather_for_metrics(): gather(), and cut the last batch by the number of samples seen."""

from accelerate import Accelerator

from tests.idioms.toys import loader

REACHES = ["accumulation-survives-evaluation", "gather-metrics-respects-drop-last"]
RANKS = 2


def run():
    accelerator, seen = Accelerator(cpu=True), []
    batches = accelerator.prepare(loader(7))
    for batch in batches:
        seen += accelerator.gather(batch["x"]).flatten().tolist()[: len(batches.dataset) - len(seen)]
    return seen
