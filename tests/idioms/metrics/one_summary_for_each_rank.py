"""Each rank hands in one dict of running totals with the last batch, and all of them are needed."""

from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["gather-metrics-trims-objects"]
NEEDS = ["gather-metrics-trims-objects"]
RANKS = 2


def run():
    accelerator, total, summaries = Accelerator(cpu=True), 0, None
    for batch in accelerator.prepare(loader(5)):
        total += sum(numbers(batch))
        summaries = accelerator.gather_for_metrics([{"rank": str(accelerator.process_index), "total": total}])
    return summaries
