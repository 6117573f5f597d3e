"""A log of any size, as plain lines of bounded length."""

from __future__ import annotations

import re
from typing import BinaryIO, Iterator

from hfpatch.project import user_text
from hfpatch.project.user_text import InputError

_CHUNK = 2**18
LONGEST_LINE = 8192
_OVERLAP = 1024  # so that a message that lies across a cut is whole in the next piece
# As a terminal writes them, and as a notebook's file or a JSON log escapes them.
_BREAKS = re.compile(r'\r\n?|\\n(?=[\s"A-Z])')


def lines(file: BinaryIO, path: str) -> Iterator[str]:
    data = file.read(_CHUNK)
    decoder = user_text.decoder_for(data)
    rest, blank = "", True
    while data or rest:
        text = rest + decoder.decode(data, final=not data)
        if blank:  # only its start: a crash can leave zeros at the end of a log
            user_text.refuse_binary(text, path)
        blank = blank and not text.strip()
        # Colours go before the cut, but one that the chunk's end has split stays in `rest` for the next round.
        text = user_text.TERMINAL_CODES.sub("", text.replace("\\u001b", "\x1b"))
        *whole, rest = _BREAKS.sub("\n", text if data else text + "\n").split("\n")
        for line in whole:
            while len(line) > LONGEST_LINE:
                yield line[:LONGEST_LINE]
                line = line[LONGEST_LINE - _OVERLAP :]
            if line:
                yield line
        while len(rest) > LONGEST_LINE:
            yield rest[:LONGEST_LINE]
            rest = rest[LONGEST_LINE - _OVERLAP :]
        data = file.read(_CHUNK) if data else b""
    if blank:
        raise InputError(user_text.label(path), "it is empty")
