"""Reads the fields of a sentencepiece model that transformers asks for, from protobuf's wire format."""

from __future__ import annotations

import struct
from types import SimpleNamespace
from typing import Any, Iterator

# By field number: the name, and the default, whose type is the field's.
_PIECE = {1: ("piece", ""), 2: ("score", 0.0), 3: ("type", 1)}
_TRAINER = {
    3: ("model_type", 1),
    35: ("byte_fallback", False),
    40: ("unk_id", 0),
    41: ("bos_id", 1),
    42: ("eos_id", 2),
    43: ("pad_id", -1),
    45: ("unk_piece", "<unk>"),
    46: ("bos_piece", "<s>"),
    47: ("eos_piece", "</s>"),
    48: ("pad_piece", "<pad>"),
}
_NORMALIZER = {
    2: ("precompiled_charsmap", b""),
    3: ("add_dummy_prefix", True),
    4: ("remove_extra_whitespaces", True),
    5: ("escape_whitespaces", True),
}


def read(data: bytes) -> SimpleNamespace:
    """Raises ValueError for anything else."""
    parts = list(_fields(data))
    pieces, trainer, normalizer = ([value for number, value in parts if number == each] for each in (1, 2, 3))
    if not pieces or not all(isinstance(each, bytes) for each in (*pieces, *trainer, *normalizer)):
        raise ValueError("it is not a sentencepiece model")
    return SimpleNamespace(
        pieces=[_message(each, _PIECE) for each in pieces],
        trainer_spec=_message(b"".join(trainer), _TRAINER),
        normalizer_spec=_message(b"".join(normalizer), _NORMALIZER),
    )


def _message(data: bytes, schema: dict[int, Any]) -> SimpleNamespace:
    values = dict(schema.values())
    for number, value in _fields(data):
        if number in schema:
            name, default = schema[number]
            if isinstance(default, float):
                [value] = struct.unpack("<f", value)
            values[name] = value.decode() if isinstance(default, str) else type(default)(value)
    return SimpleNamespace(**values)


def _fields(data: bytes) -> Iterator[tuple[int, Any]]:
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        number, kind = divmod(key, 8)
        if kind == 0:
            value, at = _varint(data, at)
            yield number, value - 2**64 if value >= 2**63 else value
            continue
        size, at = _varint(data, at) if kind == 2 else ({1: 8, 5: 4}.get(kind, len(data)), at)
        if at + size > len(data):
            raise ValueError("it is cut short, or is not a sentencepiece model")
        yield number, data[at : at + size]
        at += size


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError("it is cut short, or is not a sentencepiece model")
