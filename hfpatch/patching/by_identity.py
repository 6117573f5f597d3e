"""Weak collections that go by identity. The user's Trainer or scheduler may be a dataclass, which has no hash."""

from __future__ import annotations

import weakref
from typing import Any, Iterable, Iterator, MutableMapping, MutableSet, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class WeakMap(MutableMapping[Key, Value]):
    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[Any], Value]] = {}

    def __setitem__(self, key: Key, value: Value) -> None:
        entries, number = self._entries, id(key)
        entries[number] = weakref.ref(key, lambda _: entries.pop(number, None)), value

    def __getitem__(self, key: Key) -> Value:
        return self._entries[id(key)][1]

    def __delitem__(self, key: Key) -> None:
        del self._entries[id(key)]

    def __contains__(self, key: object) -> bool:
        return id(key) in self._entries

    def get(self, key: Key, default: Any = None) -> Any:
        entry = self._entries.get(id(key))
        return default if entry is None else entry[1]

    def __iter__(self) -> Iterator[Key]:
        keys = [reference() for reference, _ in list(self._entries.values())]
        return (each for each in keys if each is not None)

    def __len__(self) -> int:
        return len(self._entries)


class WeakSet(MutableSet[Key]):
    def __init__(self, members: Iterable[Key] = ()) -> None:
        self._by_id: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        for each in members:
            self.add(each)

    def add(self, value: Key) -> None:
        self._by_id[id(value)] = value

    def discard(self, value: Key) -> None:
        self._by_id.pop(id(value), None)

    def __contains__(self, value: object) -> bool:
        return id(value) in self._by_id

    def __iter__(self) -> Iterator[Key]:
        return iter(list(self._by_id.values()))

    def __len__(self) -> int:
        return len(self._by_id)
