"""total_batch_size failed on the loader that skips, so a resumed run reads it from the whole one."""

from accelerate import Accelerator
from accelerate.data_loader import skip_first_batches

from tests.idioms.toys import loader, numbers

REACHES = ["total-batch-size-is-known"]
NEEDS = ["accelerate >=0.16.0"]
RANKS = 2


def run():
    accelerator = Accelerator()
    whole = accelerator.prepare(loader(12))
    accelerator.wait_for_everyone()
    return [numbers(batch) for batch in skip_first_batches(whole, 4 // whole.total_batch_size)]
