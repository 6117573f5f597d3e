"""The loader that skips lost its slice function, so a resumed run sets it again."""

from accelerate import Accelerator
from accelerate.data_loader import DataLoaderDispatcher, skip_first_batches

from tests.idioms.harness.calls import counted

REACHES = ["skip-batches-keeps-settings"]
NEEDS = ["accelerate >=0.22.0"]


@counted
def doubled(batch, part, process_index, num_processes):
    return 2 * batch[part]


def run():
    Accelerator()
    skipping = skip_first_batches(DataLoaderDispatcher(range(6), batch_size=2, slice_fn=doubled), 1)
    skipping.slice_fn = doubled
    return list(skipping)
