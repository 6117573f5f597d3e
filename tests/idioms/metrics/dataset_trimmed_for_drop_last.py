"""With drop_last the last batch was cut short, so scripts trim the data set to whole batches beforehand."""

from accelerate import Accelerator

from tests.idioms.toys import loader

REACHES = ["gather-metrics-respects-drop-last", "skip-batches-keeps-remainder"]
NEEDS = ["accelerate >=0.16.0"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True)
    batches = accelerator.prepare(loader(11 // 4 * 4, drop_last=True))
    return [accelerator.gather_for_metrics(batch["x"]) for batch in batches]
