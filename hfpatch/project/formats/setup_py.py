"""What a setup.py lists literally. It is parsed, and never run."""

from __future__ import annotations

import ast
import os
import re
from typing import Any, Collection

from hfpatch.project import model, source
from hfpatch.project.formats import lines
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError, excerpt

INSTEAD = (
    "a setup.py is a program, and hfpatch never runs it. This one does not list its requirements literally. "
    "Pass the requirements file that it reads, or install it and run: pip freeze | hfpatch check -"
)
_LONGEST = {list: 5000, str: 100_000}


class NotLiteral(InputError):
    def __init__(self, file: str) -> None:
        super().__init__(file, INSTEAD)


class _Unknown(Exception):
    """Only running the file would give this value."""


def read(text: str, file: str, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    try:
        tree = source.parse(text)
    except source.UNPARSABLE as error:
        line = getattr(error, "lineno", None)
        raise InputError(f"{file}:{line}" if line else file, f"not valid Python: {excerpt(str(error))}") from None
    values = _Values(tree)
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and _name(node.func) == "setup")
    given = {keyword.arg: keyword.value for call in calls for keyword in call.keywords}
    reading.add_project(values.get(given.get("name")), values.get(given.get("version")), file)
    links = values.get(given.get("dependency_links"))
    for link in links if isinstance(links, list) else ():
        lines.dependency_link(str(link), file, reading)
    if "install_requires" not in given and "extras_require" not in given:
        raise NotLiteral(file)
    places = model.Places(text, file)
    python = values.get(given.get("python_requires"))
    reading.add(model.pin("python", python, places.of(python)) if isinstance(python, str) else None)
    optional = values.get(given.get("extras_require"))
    groups = {"": values.get(given["install_requires"]) if "install_requires" in given else []}
    for group, listed in {**groups, **(optional if isinstance(optional, dict) else {})}.items():
        listed = listed.splitlines() if isinstance(listed, str) else listed
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
            texts = filter(None, (re.split(r"(?:^|\s)#", each)[0].strip() for each in listed))
            reading.add_group(group, [model.requirement(each, places.of(each)) for each in texts], extras, file)
        elif not group:
            named = _file_that_it_reads(tree, file)
            include(named, places.of(named), False)
        elif model.name_of(group) in extras:
            raise NotLiteral(file)


def _file_that_it_reads(tree: ast.Module, file: str) -> str:
    texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    named = {each for each in texts if re.fullmatch(r"[\w./-]*require[\w./-]*\.(txt|in)", each)}
    present = [each for each in named if os.path.isfile(os.path.join(os.path.dirname(file), each))]
    plain = [each for each in present if re.fullmatch(r"(\./)?requirements?\.txt", each)]
    if len(plain or present) != 1:
        raise NotLiteral(file)
    return (plain or present)[0]


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _Values:
    """Follows the assignments at the top of the file."""

    def __init__(self, tree: ast.Module) -> None:
        self._names: dict[str, Any] = {}
        for statement in tree.body:
            self._follow(statement)

    def get(self, node: ast.AST | None) -> Any:
        try:
            return self._evaluate(node)
        except (_Unknown, RecursionError):
            return None

    def _follow(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.AugAssign):
            self._assign(statement.target, self.get(ast.BinOp(statement.target, statement.op, statement.value)))
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)):
            for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                self._assign(target, self.get(statement.value))
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            call = statement.value
            if isinstance(call.func, ast.Attribute) and call.func.attr in ("append", "extend") and call.args:
                more = ast.List(call.args, ast.Load()) if call.func.attr == "append" else call.args[0]
                self._assign(call.func.value, self.get(ast.BinOp(call.func.value, ast.Add(), more)))
        else:  # a list that is only filled in a loop or a `with` is not empty
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and not self._names.get(node.id):
                    self._names.pop(node.id, None)

    def _assign(self, target: ast.AST, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif isinstance(target, ast.Subscript):
            table, key = self.get(target.value), self.get(target.slice)
            if isinstance(table, dict) and isinstance(key, str):
                table[key] = value

    def _evaluate(self, node: ast.AST | None) -> Any:
        found: Any = None
        if isinstance(node, ast.Constant):
            found = node.value
        elif type(node).__name__ == "Index":  # Python 3.8
            found = self._evaluate(node.value)  # type: ignore[union-attr]
        elif isinstance(node, ast.Name):
            found = self._names.get(node.id)
        elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            parts = (self._list(it.value) if isinstance(it, ast.Starred) else [self._evaluate(it)] for it in node.elts)
            found = [each for part in parts for each in part]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = self._evaluate(node.left), self._evaluate(node.right)
            found = left + right if type(left) is type(right) and isinstance(left, (list, str)) else None
        elif isinstance(node, ast.Dict):
            pairs = ((self.get(key), self.get(value)) for key, value in zip(node.keys, node.values))
            found = {key: value for key, value in pairs if isinstance(key, str)}
        elif isinstance(node, ast.Subscript):
            table, key = self.get(node.value), self._evaluate(node.slice)
            found = table.get(key) if isinstance(table, dict) and isinstance(key, str) else self._listed(key)
        elif isinstance(node, ast.Call) and _name(node.func) == "deps_list":
            found = [self._listed(self._evaluate(each)) for each in node.args]
        if found is None or (isinstance(found, (list, str)) and len(found) > _LONGEST[type(found)]):
            raise _Unknown
        return found

    def _list(self, node: ast.AST) -> list[Any]:
        found = self._evaluate(node)
        if not isinstance(found, list):
            raise _Unknown
        return found

    def _listed(self, name: Any) -> str:
        """Hugging Face's projects keep one list, `_deps`, and pick from it by name."""
        listed = self._names.get("_deps")
        for each in listed if isinstance(listed, list) else ():
            if isinstance(each, str) and name in (re.split(r"[!=<>~ ]", each)[0], re.split(r"[!=<>~ \[]", each)[0]):
                return each
        raise _Unknown
