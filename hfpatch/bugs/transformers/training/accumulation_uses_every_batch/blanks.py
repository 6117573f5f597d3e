"""A data loader that is filled up with batches that hold nothing."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Iterator

import torch
import wrapt


class Blank(dict):  # type: ignore[type-arg]
    """A batch without rows, so that the loop counts no tokens and no operations for it."""

    def __init__(self, like: Any) -> None:
        items = like.items() if isinstance(like, Mapping) else ()
        super().__init__((name, value[:0]) for name, value in items if torch.is_tensor(value) and value.dim())


class FilledLoader(wrapt.ObjectProxy):
    """A loader's batches and the blanks."""

    loader: Any = None  # a proxy keeps the attributes that its class has, and passes the others on
    batches = blanks = 0

    def __init__(self, loader: Any, batches: int, blanks: int) -> None:
        super().__init__(loader)
        self.loader, self.batches, self.blanks = loader, batches, blanks

    def __len__(self) -> int:
        return self.batches + self.blanks

    def __iter__(self) -> Iterator[Any]:
        for number, batch in enumerate(self.loader, 1):
            if number == self.batches:  # before it, since ranks exchange gradients in a cycle's last backward
                yield from [Blank(batch)] * self.blanks
            yield batch

    def __copy__(self) -> FilledLoader:
        return FilledLoader(copy.copy(self.loader), self.batches, self.blanks)

    def __deepcopy__(self, memo: dict[int, Any]) -> FilledLoader:
        return FilledLoader(copy.deepcopy(self.loader, memo), self.batches, self.blanks)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.loader.__reduce_ex__(protocol)
