"""Plain-text tables."""

from __future__ import annotations

import textwrap
from typing import Callable, Sequence

_GAP = "  "
_NARROWEST_LAST_COLUMN = 60


def render(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    width: int | None = None,
    paint: Callable[[str], str] = str,
) -> str:
    """Without a width, a row is one line, for grep. With one, the last column wraps or drops below its row."""
    table = [[title.upper() for title in header], *([str(cell) for cell in row] for row in rows)]
    sizes = [max(map(len, column)) for column in zip(*table)][:-1]
    indent = sum(sizes) + len(_GAP) * len(sizes)
    lines = []
    for *cells, last in table:
        start = "".join(paint(cell) + " " * (size - len(cell)) + _GAP for cell, size in zip(cells, sizes))
        if width is None:
            lines.append(start + last)
        elif width - indent >= _NARROWEST_LAST_COLUMN:
            first, *rest = wrap(last, width - indent) or [""]
            lines += [start + first, *(" " * indent + line for line in rest)]
        else:
            lines += [start, *(_GAP * 2 + line for line in wrap(last, width - len(_GAP) * 2))]
    return "\n".join(line.rstrip() for line in lines)


def wrap(text: str, width: int) -> list[str]:
    # Ids and links stay whole, so that they can be copied.
    return textwrap.wrap(text, max(width, 1), break_long_words=False, break_on_hyphens=False)
