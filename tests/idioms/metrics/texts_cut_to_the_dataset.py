"""gather_for_metrics() keeps the padding among generated texts, so scripts cut the list to the data set's length."""

from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["gather-metrics-trims-objects"]
NEEDS = ["accelerate >=0.23.0"]
CORRECTS = ["gather-metrics-trims-objects"]
RANKS = 2


def run():
    accelerator, texts = Accelerator(cpu=True), []
    for batch in accelerator.prepare(loader(7)):
        texts += accelerator.gather_for_metrics([f"answer {number}" for number in numbers(batch)])
    return texts[:7]
