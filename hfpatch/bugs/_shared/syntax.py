"""Reads a function's source, for what its signature does not show."""

from __future__ import annotations

import ast
import inspect
from typing import Any


def syntax_of(function: Any) -> list[ast.AST] | None:
    """The nodes of its definition. None if Python cannot find the source."""
    try:
        source = inspect.getsource(function)
        return list(ast.walk(ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)))
    except (OSError, TypeError, SyntaxError):
        return None


def names_in(nodes: list[ast.AST]) -> list[str]:
    """Each variable, attribute and literal text that the code uses."""
    found = (getattr(each, field, None) for each in nodes for field in ("id", "attr", "value"))
    return [each for each in found if isinstance(each, str)]
