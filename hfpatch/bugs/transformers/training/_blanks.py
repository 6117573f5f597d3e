"""A data loader that is filled up with batches that hold nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Iterator

import torch
import wrapt


class Blank(dict):  # type: ignore[type-arg]
    """A batch without rows, so that the loop counts no tokens and no operations for it."""

    def __init__(self, like: Any) -> None:
        items = like.items() if isinstance(like, Mapping) else ()
        super().__init__((name, value[:0]) for name, value in items if torch.is_tensor(value) and value.dim())


class Filled(wrapt.ObjectProxy):  # type: ignore[type-arg]
    def __init__(self, loader: Any, batches: int, blanks: int) -> None:
        super().__init__(loader)
        self._self_batches, self._self_blanks = batches, blanks

    def __len__(self) -> int:
        return self._self_batches + self._self_blanks

    def __iter__(self) -> Iterator[Any]:
        for number, batch in enumerate(self.__wrapped__, 1):
            if number == self._self_batches:  # before it, since ranks exchange gradients in a window's last backward
                yield from [Blank(batch)] * self._self_blanks
            yield batch
