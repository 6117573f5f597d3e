"""Gives max_memory a zero and a fraction."""

from accelerate.utils import get_max_memory

EXPECTED = {"0GiB": 0, "1.5GiB": 3 * 2**29}


def probe() -> object:
    return {size: get_max_memory({"cpu": size})["cpu"] for size in EXPECTED}
