"""Rank 0 alone goes over the shuffled loader to log samples, so any new collective call there would hang."""

from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["ranks-share-one-shuffle"]
NEEDS = ["ranks-share-one-shuffle"]
MAY_HEAR = ["shuffle-follows-seed"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True)
    batches = accelerator.prepare(loader(8, shuffle=True))
    samples = [numbers(batch) for batch in batches] if accelerator.is_main_process else []
    accelerator.wait_for_everyone()
    return samples
