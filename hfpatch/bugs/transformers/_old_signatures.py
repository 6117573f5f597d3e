"""Tells an override that was written for an earlier Trainer."""

from __future__ import annotations

import inspect
from typing import Any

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
