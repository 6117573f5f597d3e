"""Tells from a method's signature and source whether it was written for an earlier release."""

from __future__ import annotations

import ast
import inspect
from typing import Any

from hfpatch.bugs._shared.syntax import names_in, syntax_of
from hfpatch.patching.sites import site_of

COUNT = "num_items_in_batch"


def lacks_argument(method: Any, old_count: int) -> bool:
    """Whether it takes the old number of positional arguments, and not one more."""
    return _binds(method, old_count) and not _binds(method, old_count + 1)


def lacks_keyword(method: Any, old_count: int, keyword: str) -> bool:
    return _binds(method, old_count) and not _binds(method, old_count, keyword)


def is_about_a_model(method: Any) -> bool:
    """trl had a get_batch_samples(model, batch), which generates text, before Trainer took that name."""
    return inspect.isroutine(method) and next(iter(inspect.signature(method).parameters), None) == "model"


def constructor_ignores(cls: type, keyword: str) -> bool:
    """Whether it would certainly refuse this keyword, or swallow it in `**kwargs` that no code reads."""
    for owner in (each for each in cls.__mro__ if "__init__" in vars(each)):
        function = vars(owner)["__init__"]
        parameters = inspect.signature(function).parameters
        options = next((name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD), None)
        if keyword in parameters or options is None:
            return keyword not in parameters
        if (nodes := syntax_of(function)) is None or "locals" in names_in(nodes):
            return False
        calls = (each for each in nodes if isinstance(each, ast.Call) and _is_of_super(each))
        handed_up = sum(
            getattr(it.value, "id", None) == options for each in calls for it in each.keywords if not it.arg
        )
        if names_in(nodes).count(options) != handed_up:
            return False
        if not handed_up:
            break
    return True


def _is_of_super(call: ast.Call) -> bool:
    owner = getattr(getattr(call.func, "value", None), "func", None)
    return getattr(call.func, "attr", None) == "__init__" and getattr(owner, "id", None) == "super"


def _binds(method: Any, positional: int, *keywords: str) -> bool:
    if not inspect.isroutine(method):
        return False
    function = inspect.unwrap(getattr(method, "__func__", method), stop=_may_adapt_arguments)
    try:
        signature = inspect.signature(function, follow_wrapped=False)
        signature.bind(*[None] * (positional + inspect.ismethod(method)), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _may_adapt_arguments(wrapper: Any) -> bool:
    """People repair an old method by wrapping it afterwards. A decorator at its definition is as old as it is."""
    if site_of(wrapper) is not None:
        return False
    code = getattr(wrapper, "__code__", None)
    if code is not None and COUNT in code.co_varnames:
        return True
    try:
        return not inspect.getsource(wrapper).lstrip().startswith("@")
    except (OSError, TypeError):  # without its source, that is not certain
        return True
