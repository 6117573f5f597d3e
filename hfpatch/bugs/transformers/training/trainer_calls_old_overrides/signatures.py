"""Tells an override that was written for an earlier Trainer."""

from __future__ import annotations

import inspect
from typing import Any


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
    try:
        inspect.signature(method).bind(*[None] * positional, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True
