"""Fails once with each backend's words for a lack of memory, and waits for the retry."""

import gc

from accelerate.utils import find_executable_batch_size

EXPECTED = {"HIP": "retried", "XPU": "retried", "MPS": "retried"}

MESSAGES = {
    "HIP": "HIP out of memory. Tried to allocate 2.00 GiB",
    "XPU": "XPU out of memory. Tried to allocate 2.00 GiB",
    "MPS": "MPS backend out of memory (MPS allocated: 8.00 GB)",
}


def probe() -> object:
    gc.freeze()  # each try begins with a collection

    def train(batch_size: int, message: str) -> str:
        if batch_size == 2:
            raise RuntimeError(message)
        return "retried"

    return {name: find_executable_batch_size(train, starting_batch_size=2)(text) for name, text in MESSAGES.items()}
