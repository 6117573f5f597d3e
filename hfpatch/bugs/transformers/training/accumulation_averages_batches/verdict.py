"""Whether a loss is that of one batch, or its share of the accumulation cycle already."""

from __future__ import annotations

import ast
import re
from typing import Any

import torch
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loss_terms import Term, is_among, terms_of
from hfpatch.bugs.transformers._old_signatures import names_in, syntax_of
from hfpatch.patching.subclasses import owner_of

_NAMES_THE_CYCLE = re.compile(r"accum|grad_?acc|(^|_)gas?($|_)", re.IGNORECASE)


def is_undivided(trainer: Trainer, count: Any, loss: torch.Tensor) -> bool | None:
    """`count` is the num_items_in_batch that compute_loss() got. None if it cannot be told."""
    terms, cycle = terms_of(loss), trainer.args.gradient_accumulation_steps
    model = trainer.model.get_base_model() if hasattr(trainer.model, "get_base_model") else trainer.model  # peft
    override = None if owner_of(trainer, "compute_loss") is Trainer else trainer.compute_loss
    code = [each for each in (override, trainer.compute_loss_func, type(model).forward) if each is not None]
    scripts = [each for each in code if not str(getattr(each, "__module__", "")).startswith("transformers.")]
    is_told = trainer.model_accepts_loss_kwargs and trainer.label_smoother is None
    may_use_count = count is not None and bool(is_told or len(code) > 1) and _may_read_count(code[0])
    if len(code) == 1 and not scripts and not may_use_count:
        return True
    if count is not None and any(is_among(float(count), each.divisors) for each in terms):
        return False
    if any("Mean" in each.combined_by and not each.divisors for each in terms):
        return True
    if any(map(_names_the_cycle, scripts)) or _is_divided_by(cycle, terms):  # the usual workaround
        return False
    if terms and all(set(each.combined_by) - {"Gather"} == {"Sum"} and not each.divisors for each in terms):
        return False  # the sums of the batches add up to that of a large one
    return None if may_use_count else True


def _is_divided_by(cycle: int, terms: list[Term]) -> bool:
    """The same number may be the batch size that makes a mean of a sum, or the number of losses that are averaged."""

    def is_divided(term: Term) -> bool:
        return is_among(cycle, term.divisors) and ("Mean" in term.combined_by or len(term.divisors) > 1)

    return len(terms) not in (0, cycle) and all(map(is_divided, terms))


def _may_read_count(function: Any) -> bool:
    """Trainer makes each override take the count, and most never look at it."""
    nodes = syntax_of(function)
    if nodes is None:
        return True
    signatures = (each for each in nodes if isinstance(each, ast.arguments))
    open_ended = {name.arg for each in signatures for name in (each.vararg, each.kwarg) if name is not None}
    return any(name in open_ended or "num_items" in name or name == "locals" for name in names_in(nodes))


def _names_the_cycle(function: Any) -> bool:
    return any(_NAMES_THE_CYCLE.search(name) for name in names_in(syntax_of(function) or []) if " " not in name)
