"""Text from the user's files: how it is opened, decoded and shown."""

from __future__ import annotations

import codecs
import json
import re
import sys
import unicodedata
from contextlib import contextmanager
from typing import BinaryIO, Iterable, Iterator

from hfpatch.project.secrets import hidden

STANDARD_INPUT = "-"

# Colours and cursor moves, titles and links, and the two-character codes.
TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[(][AB0])")
_USUAL_CONTROLS = frozenset("\a\b\t\n\v\f\r\x1a\x1b")


class ProjectError(Exception):
    """The project cannot be read or resolved. The message says why."""


class InputError(ProjectError):
    """Unusable input. The message starts with the file and, where there is one, the line."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(printable(f"{where}: {problem}"))


def printable(text: str) -> str:
    """Nothing in it can steer a terminal, and its URLs have no credentials."""
    text = hidden(TERMINAL_CODES.sub("", text))
    return "".join(each if each.isprintable() else "?" for each in text.replace("\t", " "))


def excerpt(text: str, length: int = 80) -> str:
    text = hidden(text[: length + 4096])  # before the cut, which could leave half a password
    return printable(text if len(text) <= length else f"{text[:length]}...")


def some(names: Iterable[str], most: int = 8) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:most]) + f" and {len(listed) - most} more" * (len(listed) > most)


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


def decoder_for(start: bytes) -> codecs.IncrementalDecoder:
    """UTF-8, or the UTF-16 that PowerShell writes. A comment in a legacy code page is no reason to refuse a file."""
    return codecs.getincrementaldecoder(json.detect_encoding(start))("replace")


def refuse_binary(text: str, path: str) -> None:
    sample = text[:4096]
    odd = sum(unicodedata.category(each) in ("Cc", "Co", "Cn") for each in sample if each not in _USUAL_CONTROLS)
    if odd > len(sample) / 50:
        raise InputError(label(path), "this is a binary file, not text")
