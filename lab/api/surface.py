"""The names that one release offers, read from its wheel."""

from __future__ import annotations

import ast
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hfpatch.project.source import parse

# TensorFlow, Flax, scripts and test helpers.
_LEFT_OUT = re.compile(
    r"[/_]tf[_./]|flax|keras|dummy_|"
    r"/(commands|cli|benchmark|sagemaker|test_utils|scripts|models/deprecated)/|^diffusers/utils/testing_"
    r"|/(convert|modular)_(?!slow)"
)
_OTHER_FRAMEWORK = re.compile(r"(^|\.)(TF[A-Z_0-9]|Flax|FLAX_|Keras)")
# Code also imports what these models have imported. Of other models it takes only what they define.
_COPIED_MODELS = (
    *("auto", "bart", "bert", "bloom", "clip", "falcon", "gemma", "gpt2", "gpt_neox", "gptj", "llama", "mistral"),
    *("mixtral", "opt", "qwen2", "roberta", "t5", "whisper"),
)
_DEFINITION = re.compile(r"^(?:(?:def|class) (\w+)|(\w+)(?:: [^=\n]+)? = )", re.MULTILINE)
_IMPORTED = re.compile(r"^from \S+ import (\([^)]*\)|.*)", re.MULTILINE)
_EXPORTED = re.compile(r"^__all__ = \[([^]]*)\]", re.MULTILINE)


class Module(NamedTuple):
    names: dict[str, str]  # each with the `module:name` that it is imported from, or ""
    members: dict[str, set[str]]  # by class: methods, fields, and `(argument=)` of the constructor
    bases: dict[str, list[str]]
    exported: list[str]
    incidental: frozenset[str]  # not worth a row of their own, but one that is among them has not gone
    exports_its_files: bool = False


Surface = dict[str, Module]
_read: dict[tuple[str, int], Module] = {}  # most files are the same in the next release


def surface_of(wheel: zipfile.ZipFile, package: str) -> Surface:
    found = {}
    for file in wheel.infolist():
        path = file.filename
        if path.startswith(f"{package}/") and path.endswith(".py") and not _LEFT_OUT.search(path):
            if (path, file.CRC) not in _read:
                _read[path, file.CRC] = _module(path, wheel.read(file).decode())
            found[path[:-3].replace("/", ".").removesuffix(".__init__")] = _read[path, file.CRC]
    return _with_lazy_exports(found, package)


def family(module: str) -> str:
    """The model or the pipeline that a module belongs to."""
    return "".join(
        re.findall(r"^(?:transformers\.models|diffusers\.pipelines(?:\.deprecated)?)\.(?!pipeline_)(\w+)", module)
    )


def _module(path: str, source: str) -> Module:
    exported = re.findall(r'"(\w+)"', "".join(_EXPORTED.findall(source)))
    if family(path.replace("/", ".")) not in ("", "__init__", *_COPIED_MODELS) and "__init__" not in path:
        names = dict.fromkeys(map("".join, _DEFINITION.findall(source)), "")
        imported = frozenset(re.findall(r"(\w+)(?!\w| as )", " ".join(_IMPORTED.findall(source))))
        return Module({name: "" for name in names if name[0] != "_" or name.islower()}, {}, {}, exported, imported)
    tree, lazy = parse(source), "_LazyModule(" in source or "= _attach(" in source
    module = Module({}, {}, {}, exported, frozenset(_incidental(tree.body, lazy)), "define_import_structure(" in source)
    for node in _statements(tree.body, lazy):
        if isinstance(node, ast.ImportFrom):
            origin = _absolute(node, path)
            if origin.partition(".")[0] == path.partition("/")[0]:
                module.names.update(
                    (each.asname or each.name, f"{origin}:{each.name}") if each.name != "*" else (f"*{origin}", "")
                    for each in node.names
                )
        else:
            module.names.update(dict.fromkeys(_defined(node), ""))
        if isinstance(node, ast.ClassDef):
            module.members[node.name] = set(_members(node))
            module.bases[node.name] = [ast.unparse(each).rpartition(".")[2] for each in node.bases]
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):  # another name for a class
            module.members.update({name: set() for name in _defined(node)})
            module.bases.update({name: [node.value.id] for name in _defined(node)})
    module.names.update(_forwarded(tree, path))
    return module


def _incidental(nodes: Iterable[ast.AST], lazy: bool) -> Iterator[str]:
    """Names from other packages, from any branch or unpacking, and those that a lazy package lists as text."""
    for node in nodes:
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _served_by(node) if node.name == "__getattr__" else [node.name]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and lazy:
            yield node.value
        elif isinstance(node, ast.If) and _is_for_type_checkers(node):
            yield from _incidental(node.orelse, lazy)
        elif not isinstance(node, (ast.comprehension, ast.Lambda)):
            yield from _incidental(ast.iter_child_nodes(node), lazy)


def _served_by(getter: ast.AST) -> Iterator[str]:
    """The names for which a module's `__getattr__` returns something."""
    for node in ast.walk(getter):
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return):
            yield from re.findall(r"'(\w+)'", ast.unparse(node.test))


def _is_for_type_checkers(node: ast.If) -> bool:
    test = ast.unparse(node.test)
    return "TYPE_CHECKING" in test and not test.endswith(" or TYPE_CHECKING")


def _forwarded(tree: ast.Module, path: str) -> Iterator[tuple[str, str]]:
    """The stubs that a move leaves behind: each imports its namesake, and warns."""
    stubs = {each.name for each in tree.body if isinstance(each, (ast.ClassDef, ast.FunctionDef))}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (origin := _absolute(node, path)).startswith(path.partition("/")[0]):
            yield from ((each.name, f"{origin}:{each.name}") for each in node.names if each.name in stubs)


def _statements(body: list[ast.stmt], lazy: bool) -> Iterator[ast.stmt]:
    """Those that bind a module's names. A lazy package lists its own for type checkers."""
    for node in body:
        if isinstance(node, ast.If):
            skipped = _is_for_type_checkers(node) and not lazy
            yield from _statements([*([] if skipped else node.body), *node.orelse], lazy)
        elif isinstance(node, ast.Try):
            yield from _statements([*node.body, *node.orelse], lazy)
        else:
            yield node


def _absolute(node: ast.ImportFrom, path: str) -> str:
    above = path.split("/")[: -node.level] if node.level else []
    return ".".join([*above, *filter(None, [node.module])])


def _defined(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    return [each.id for each in targets if isinstance(each, ast.Name) and not isinstance(node, ast.For)]


def _members(cls: ast.ClassDef) -> Iterator[str]:
    is_dataclass = any("dataclass" in ast.dump(each) for each in cls.decorator_list)
    for node in cls.body:
        yield from (name for name in _defined(node) if not hasattr(object, name))
        if isinstance(node, ast.AnnAssign) and is_dataclass:
            yield from (f"({name}=)" for name in _defined(node))
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            yield from (f"({each.arg}=)" for each in (*node.args.args[1:], *node.args.kwonlyargs))
            renaming = (each for each in node.decorator_list if "deprecate_kwarg" in ast.dump(each))
            yield from (f"({each.args[0].value}=)" for each in renaming if each.args)  # type: ignore[attr-defined]
            for each in ast.walk(node):
                stored = isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)
                if stored and getattr(each.value, "id", "") == "self":  # type: ignore[attr-defined]
                    yield each.attr  # type: ignore[attr-defined]


def _with_lazy_exports(modules: Surface, package: str) -> Surface:
    """Resolves `import *`. The root exports all that the models do."""

    def names_of(name: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for each, origin in modules[name].names.items():
            if not each.startswith("*"):
                found[each] = origin
            elif each[1:] in modules:
                public = modules[each[1:]].exported or [it for it in names_of(each[1:]) if it[0] != "_"]
                found.update({it: f"{each[1:]}:{it}" for it in public})
        return {each: origin for each, origin in found.items() if not _OTHER_FRAMEWORK.search(each)}

    resolved = {name: module._replace(names=names_of(name)) for name, module in modules.items()}
    for name, module in modules.items():
        parent = name.rpartition(".")[0]
        if (
            family(parent) and parent in modules and modules[parent].exports_its_files
        ):  # whatever it tells type checkers
            resolved[parent] = resolved[parent]._replace(incidental=resolved[parent].incidental.union(module.exported))
    if f"*{package}.models" in modules[package].names:
        for name in filter(family, modules):
            resolved[package].names.update({each: f"{name}:{each}" for each in modules[name].exported})
    return resolved
