"""An attribute that is worked out, unless the object has one of its own."""

from __future__ import annotations

from typing import Any, Callable


class unless_set:
    """Unlike a property, it lets old subclasses assign to the name."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._compute(instance)
