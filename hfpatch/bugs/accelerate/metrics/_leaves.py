"""Looks into nested data. accelerate's recursively_apply would call the constructors of the user's containers."""

from collections.abc import Mapping
from typing import Any, Iterator


def leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, (list, tuple, Mapping)):
        for each in data.values() if isinstance(data, Mapping) else data:
            yield from leaves(each)
    else:
        yield data
