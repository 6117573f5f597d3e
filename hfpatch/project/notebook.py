"""A Jupyter notebook's cells: their Python, and their shell commands."""

from __future__ import annotations

import json
import re
from typing import Iterator

_MAGIC = re.compile(r"^([ \t]*)(?:[!%?]|\w+ *= *[!%]|(?:pip|conda|cd|ls) +[^=\s])(?:.*\\\n)*.*", re.MULTILINE)
_OF_PYTHON = ("%%capture", "%%time", "%%prun")
_OF_A_SHELL = ("%%bash", "%%sh", "%%script bash", "%%script sh")


def cells(data: str | bytes) -> Iterator[tuple[int, str]]:
    """Those of code, each with its number among all. Raises ValueError."""
    document = json.loads(data)
    try:
        for number, cell in enumerate(document["cells"], 1):
            if cell["cell_type"] == "code":
                yield number, "".join(cell["source"]).replace("\r", "").strip("\n")
    except (KeyError, TypeError):
        raise ValueError("it has no list of cells") from None


def python_of(cell: str) -> str:
    return "" if cell.startswith("%%") and not cell.startswith(_OF_PYTHON) else _MAGIC.sub(r"\1pass", cell)


def commands_of(cell: str) -> str:
    if cell.startswith("%%") and not cell.startswith(_OF_PYTHON):
        return cell * cell.startswith(_OF_A_SHELL)
    return "\n".join(each[0].lstrip(" \t!%") for each in _MAGIC.finditer(cell))
