"""Text from the user's files: how it is opened, decoded and shown."""

from __future__ import annotations

import codecs
import re
import sys
from contextlib import contextmanager
from typing import BinaryIO, Iterator

STANDARD_INPUT = "-"

# Colours and cursor moves, titles and links, and the two-character codes.
TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[(][AB0])")
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)
_CONTROLS = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f\ufffd]")


class InputError(Exception):
    """Unusable input. The message starts with the file and, where there is one, the line."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(printable(f"{where}: {problem}"))


def printable(text: str) -> str:
    """Nothing in it can steer a terminal."""
    return "".join(each if each.isprintable() else "?" for each in TERMINAL_CODES.sub("", text).replace("\t", " "))


def excerpt(text: str, length: int = 80) -> str:
    return printable(text if len(text) <= length else f"{text[:length]}...")


def label(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    try:
        if path != STANDARD_INPUT:
            with open(path, "rb") as file:
                yield file
        elif sys.stdin is None:
            raise InputError(label(path), "it is closed")
        else:
            yield sys.stdin.buffer
    except OSError as error:
        raise InputError(label(path), f"cannot be read: {error.strerror or error}") from error


def decoder_for(start: bytes, path: str) -> codecs.IncrementalDecoder:
    """From the first bytes of a file. Raises if they are not text."""
    sample = start[:4096]
    encoding = next((name for mark, name in _BOMS if sample.startswith(mark)), "utf-8-sig")
    for offset, unmarked in ((1, "utf-16-le"), (0, "utf-16-be")):
        if (
            encoding == "utf-8-sig"
            and sample[offset::2].count(0) > 0.4 * len(sample)
            and 0 not in sample[1 - offset :: 2]
        ):
            encoding = unmarked
    # Comments in a legacy code page are no reason to refuse a file, but random bytes are.
    text = sample.decode("latin-1" if encoding == "utf-8-sig" else encoding, "replace")
    if len(_CONTROLS.findall(text)) > len(text) / 50:
        raise InputError(label(path), "this is a binary file, not text")
    return codecs.getincrementaldecoder(encoding)("replace")
