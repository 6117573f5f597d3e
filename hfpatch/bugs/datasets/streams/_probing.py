"""A stream of twelve numbers."""

from typing import Any

import datasets

from hfpatch.bugs.datasets._version import RELEASE


def numbers(column: str = "n") -> Any:
    """The oldest releases have no sure way from a table to a stream, and give the table."""
    table = datasets.Dataset.from_dict({column: list(range(12))})
    return table.to_iterable_dataset() if RELEASE >= (2, 11) else table
