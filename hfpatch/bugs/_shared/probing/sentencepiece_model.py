"""A sentencepiece model of one piece, as its file holds it."""

from __future__ import annotations

from typing import Any

_MODEL = b"\n\x0c\n\x03<s>\x15\x00\x00\x00?\x18\x03"
READ = [["<s>", 0.5, True], 8000, True]


def read_with(messages: Any) -> list[Any]:
    model = messages.ModelProto()
    model.ParseFromString(_MODEL)
    [piece] = model.pieces
    is_control = piece.type == messages.ModelProto.SentencePiece.CONTROL
    return [[piece.piece, piece.score, is_control], model.trainer_spec.vocab_size, model.SerializeToString() == _MODEL]
