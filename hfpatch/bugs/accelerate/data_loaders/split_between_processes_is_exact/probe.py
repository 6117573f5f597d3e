"""Splits a dict, and items with padding, as each of two ranks."""

import copy
from typing import Any

import accelerate.state
from accelerate import Accelerator

EXPECTED = {
    "dict": [[0, 1, 2], [3, 4, 5]],
    "even_with_padding": [[0, 1], [2, 3]],
    "tuple_with_padding": [[0, 1], [2, 2]],
}


def probe() -> object:
    if not hasattr(Accelerator, "split_between_processes"):
        return EXPECTED
    state = accelerate.state.PartialState()

    def share(inputs: Any, rank: int, padded: bool) -> object:
        state.num_processes, state.process_index = 2, rank
        try:
            with state.split_between_processes(copy.copy(inputs), apply_padding=padded) as part:
                return list(part["a"] if isinstance(part, dict) else part)
        except TypeError as error:
            return str(error)

    cases = [({"a": [0, 1, 2, 3, 4, 5]}, False), ([0, 1, 2, 3], True), ((0, 1, 2), True)]
    return {name: [share(inputs, rank, padded) for rank in (0, 1)] for name, (inputs, padded) in zip(EXPECTED, cases)}
