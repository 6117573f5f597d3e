"""The names under which a patch gets a function's arguments: those that the library gave them."""

from __future__ import annotations

import inspect
from inspect import Parameter
from types import FunctionType, ModuleType
from typing import Any, Sequence

from hfpatch.patching.lookalike import in_order


def parameters_of(function: Any) -> list[Parameter]:
    # transformers copies class methods, and marks each copy as a wrapper of the bound one, which has no `cls`.
    model = getattr(function, "__wrapped__", None)
    is_copy = inspect.ismethod(model) and getattr(function, "__code__", 0) is getattr(model, "__code__", 1)
    try:
        return list(inspect.signature(function, follow_wrapped=not is_copy).parameters.values())
    except ValueError:  # some callables that are written in C have no signature
        return []


def library_parameters(function: Any, module: ModuleType, path: str) -> list[Parameter]:
    """Other code may have put `lambda self, *args, **kwargs` in the function's place. Its source still knows."""
    own, innermost = parameters_of(function), inspect.unwrap(function)
    if type(innermost) is FunctionType and innermost.__globals__ is vars(module):
        return own
    return named_like(own, _in_source(module, path) or own)


def named_like(own: Sequence[Parameter], declared: Sequence[Parameter]) -> list[Parameter]:
    """A wrapper's or an override's parameters under the declared names, and those that it takes as * and **."""
    known = {each.name for each in declared}
    own_positional, declared_positional = (
        [each for each in some if each.kind <= Parameter.POSITIONAL_OR_KEYWORD] for some in (own, declared)
    )
    taken = {each.name for each in own}
    found = {}
    for position, each in enumerate(own_positional):
        counterpart = declared_positional[position] if position < len(declared_positional) else each
        renamed = each.name not in known and counterpart.name not in taken
        name = counterpart.name if renamed else each.name
        found[name] = Parameter(name, each.POSITIONAL_OR_KEYWORD, default=each.default)
    kinds = {each.kind for each in own}
    if Parameter.VAR_POSITIONAL in kinds or not own:
        rest = [each.replace(kind=each.POSITIONAL_OR_KEYWORD) for each in declared_positional[len(found) :]]
        found.update((each.name, each) for each in rest if each.name not in found)
    for each in (*(each for each in own if each.kind is each.KEYWORD_ONLY), *declared):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found.setdefault(each.name, each)
        elif Parameter.VAR_KEYWORD in kinds or each in own:
            found.setdefault(each.name, each.replace(kind=each.KEYWORD_ONLY))
    return in_order(list(found.values()))


def _in_source(module: ModuleType, path: str) -> list[Parameter]:
    import ast

    try:
        node: Any = ast.parse(inspect.getsource(module))
    except (OSError, TypeError):  # a frozen application has no source, and the function's own names must do
        return []
    for name in path.split("."):
        body = getattr(node, "body", ())
        node = next((each for each in reversed(body) if getattr(each, "name", None) == name), None)
    if not isinstance(node, ast.FunctionDef):
        return []
    listed = node.args

    def parameter(argument: ast.arg, kind: Any, default: ast.expr | None = None) -> Parameter:
        return Parameter(argument.arg, kind, default=default.value if isinstance(default, ast.Constant) else None)

    positional = [*listed.posonlyargs, *listed.args]
    defaults = [None] * (len(positional) - len(listed.defaults)) + listed.defaults
    return [
        *(parameter(each, Parameter.POSITIONAL_OR_KEYWORD, default) for each, default in zip(positional, defaults)),
        *([Parameter(listed.vararg.arg, Parameter.VAR_POSITIONAL)] if listed.vararg else []),
        *(parameter(each, Parameter.KEYWORD_ONLY, value) for each, value in zip(listed.kwonlyargs, listed.kw_defaults)),
        *([Parameter(listed.kwarg.arg, Parameter.VAR_KEYWORD)] if listed.kwarg else []),
    ]
