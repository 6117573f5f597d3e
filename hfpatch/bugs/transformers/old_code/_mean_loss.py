"""Trainer takes a forward(**kwargs) as a promise to divide by `num_items_in_batch`, and then does not divide itself."""

from __future__ import annotations

import ast
from typing import Any

from hfpatch.bugs.transformers._old_signatures import COUNT, names_in, syntax_of
from hfpatch.bugs.transformers.old_code._classes import is_foreign


def average_over_accumulation(trainer: Any) -> bool:
    """For old code, which made no such promise. Says whether the Trainer had believed it."""
    if not getattr(trainer, "model_accepts_loss_kwargs", False) or trainer.compute_loss_func is not None:
        return False
    model = trainer.accelerator.unwrap_model(trainer.model)
    model = getattr(model, "_orig_mod", model)
    model = model.get_base_model() if hasattr(model, "get_base_model") else model
    asks_the_model = True
    for name in ("training_step", "compute_loss"):
        method = getattr(trainer, name)
        used = names_in(syntax_of(method) or []) if is_foreign(method) else [name]
        hands_up = name in used
        if _divides_by_itself(used) or (COUNT in used and not hands_up):
            return False
        asks_the_model &= hands_up
    if asks_the_model and scales_its_loss(type(model)):
        return False
    trainer.model_accepts_loss_kwargs = False
    return True


def scales_its_loss(cls: Any) -> bool:
    nodes = syntax_of(cls.forward) or []
    used = names_in(nodes)
    if COUNT in used or _divides_by_itself(used):
        return True
    # The library's loss for sequences counts in only one of its three kinds of problem.
    calls = [each for each in nodes if isinstance(each, ast.Call) and getattr(each.func, "attr", "") == "loss_function"]
    is_told = any(keyword.arg is None for each in calls for keyword in each.keywords)
    return is_told and "ForSequenceClassification" not in cls.__name__


def _divides_by_itself(used: list[str]) -> bool:
    """The usual workaround."""
    return any("accum" in name.lower() and " " not in name for name in used)
