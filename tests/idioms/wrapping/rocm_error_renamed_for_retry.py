"""On AMD GPUs, scripts raise the error again in CUDA's words, so that the batch size search knows it."""

from accelerate.utils import find_executable_batch_size

from tests.idioms.harness.calls import counted

REACHES = ["oom-retry-knows-all-backends"]


@counted
def forward(batch_size):
    if batch_size > 4:
        raise RuntimeError("HIP out of memory. Tried to allocate 20.00 MiB")
    return batch_size


def run():
    @find_executable_batch_size(starting_batch_size=6)
    def attempt(batch_size):
        try:
            return forward(batch_size)
        except RuntimeError as error:
            raise RuntimeError(str(error).replace("HIP", "CUDA")) from error

    return attempt()
