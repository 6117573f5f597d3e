"""Reads from a patch's source which functions it wraps, so that a job need not import it before their first call."""

from __future__ import annotations

import ast
import functools
import re
from pathlib import Path
from typing import Iterable, Iterator

_TARGET = re.compile(r"[a-z_][\w.]*:[A-Za-z_][\w.]*")


def parts_of(root: Path, module: str) -> dict[str, tuple[str, ...] | None]:
    """As `Row.parts`."""
    has_detector = "detect" in _definitions(root, module)
    return {part: _targets(root, module, part) for part in ("apply", "detect")[: 1 + has_detector]}


def awaits(root: Path, module: str) -> bool:
    """As `Row.awaits`."""
    return any(getattr(node, "attr", None) == "wrap_when_imported" for node in _reachable(root, module, "apply", set()))


def wrapped_by(root: Path, module: str) -> tuple[str, ...]:
    """Every target that the patch names, whether or not it can wait for them."""
    return _named(_reachable(root, module, "apply", set()))


def _named(nodes: Iterable[ast.AST]) -> tuple[str, ...]:
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return tuple(dict.fromkeys(text for text in texts if _TARGET.fullmatch(text)))


def _targets(root: Path, module: str, function: str) -> tuple[str, ...] | None:
    nodes = list(_reachable(root, module, function, set()))
    if any(isinstance(node, ast.Call) and _shows_before_a_call(node) for node in nodes):
        return None
    return _named(nodes) or None


def _shows_before_a_call(call: ast.Call) -> bool:
    """A new name, value or parameter. Or a target that is put together, and cannot be read here."""
    if isinstance(call.func, ast.Attribute) and getattr(call.func.value, "attr", None) == "changes":
        return True
    if not isinstance(call.func, ast.Attribute) or getattr(call.func.value, "id", None) != "patch":
        return False
    if call.func.attr in ("wrap", "wrap_when_imported"):
        is_computed = isinstance(call.args[0], (ast.JoinedStr, ast.BinOp))
        return is_computed or any(each.arg in ("adds", "lenient") for each in call.keywords)
    return call.func.attr in ("add", "replace") and not any(each.arg == "can_wait" for each in call.keywords)


def _reachable(root: Path, module: str, name: str, seen: set[tuple[str, str]]) -> Iterator[ast.AST]:
    """The nodes of a definition, and of those that it names, across the bug's helpers."""
    definition = _definitions(root, module).get(name)
    if definition is None or (module, name) in seen:
        return
    seen.add((module, name))
    if isinstance(definition, ast.ImportFrom):
        yield from _reachable(root, definition.module or "", name, seen)
        return
    for node in _in_source_order(definition):
        yield node
        if isinstance(node, ast.Name):
            yield from _reachable(root, module, node.id, seen)


def _in_source_order(definition: ast.AST) -> list[ast.AST]:
    """The same on every Python, as the order of ast.walk is not."""
    placed = [node for node in ast.walk(definition) if isinstance(node, ast.expr)]
    return [*sorted(placed, key=lambda node: (node.lineno, node.col_offset))]


def _definitions(root: Path, module: str) -> dict[str, ast.AST]:
    file = root.joinpath(*module.split(".")).with_suffix(".py")
    found: dict[str, ast.AST] = {}
    for node in _parsed(file.read_text()) if file.exists() else ():
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found[node.name] = node
        elif isinstance(node, ast.Assign):
            found.update((each.id, node) for each in node.targets if isinstance(each, ast.Name))
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hfpatch.bugs."):
            found.update((each.name, node) for each in node.names)
    return found


@functools.lru_cache(maxsize=None)
def _parsed(source: str) -> list[ast.stmt]:
    return ast.parse(source).body
