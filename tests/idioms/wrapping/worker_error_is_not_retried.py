"""A loader that runs out of shared memory is no reason for a smaller batch: the script retries without workers."""

from accelerate.utils import find_executable_batch_size

REACHES = ["oom-retry-knows-all-backends"]


def run():
    attempts = []

    @find_executable_batch_size(starting_batch_size=8)
    def attempt(batch_size, workers):
        attempts.append((batch_size, workers))
        if workers:
            raise RuntimeError("It is possible that dataloader's workers are out of shared memory. Raise the limit.")

    try:
        attempt(2)
    except RuntimeError:
        attempt(0)
    return attempts
