"""Whether a loss is that of one batch, or its share of the accumulation cycle already."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from typing import Any

import torch
from transformers.trainer import Trainer

from hfpatch.bugs._shared.syntax import names_in, syntax_of
from hfpatch.bugs.transformers._loss_terms import Term, is_among, terms_of
from hfpatch.bugs.transformers._old_signatures import COUNT
from hfpatch.patching.subclasses import owner_of

_NAMES_THE_CYCLE = re.compile(r"accum|grad_?acc|(^|_)gas?($|_)", re.IGNORECASE)
_NAMES_THE_COUNT = re.compile("num_items")
_NAMES_THE_RANKS = re.compile("num_processes|world_size|n_gpu")
_COUNTING = ("get_batch_samples", "_get_num_items_in_batch")


def is_undivided(trainer: Trainer, count: Any, loss: torch.Tensor) -> bool | None:
    """`count` is the num_items_in_batch that compute_loss() got. None if it cannot be told."""
    terms, cycle = terms_of(loss), trainer.args.gradient_accumulation_steps
    scripts, override = scripts_of(trainer), _override_of(trainer)
    if override is not None and not _only_hands_count_up(override):
        may_use_count = count is not None and _may_read_count(override)
    else:
        may_use_count = count is not None and _trainer_may_use_count(trainer)
    if override is None and not scripts and not may_use_count:
        return True
    if count is not None and any(is_among(float(count), each.divisors) for each in terms):
        return False
    if any("Mean" in each.combined_by and not each.divisors for each in terms):
        return True
    if any(_divides_by(each, _NAMES_THE_CYCLE) for each in scripts) or _is_divided_by(cycle, terms):
        return False  # the usual workaround
    if terms and all(_is_a_sum(each) and not each.divisors for each in terms):
        return False  # the sums of the batches add up to that of a large one
    counts_itself = override is not None and any(name in vars(cls) for cls in _own(type(trainer)) for name in _COUNTING)
    return None if may_use_count or counts_itself or any(_names(each, _NAMES_THE_CYCLE) for each in scripts) else True


def is_multiplied_by_hand(trainer: Trainer, cycle: int, loss: torch.Tensor) -> bool:
    """The usual workaround for too small a gradient. Trainer's own factor for the ranks may be the same number."""
    scripts = scripts_of(trainer)
    if not scripts:
        return False
    terms, is_trainers = terms_of(loss), trainer.args.average_tokens_across_devices and replicas(trainer) == cycle
    is_multiplied = bool(terms) and all(is_among(1 / cycle, each.outer) for each in terms)
    return is_multiplied and (not is_trainers or any(_names(each, _NAMES_THE_CYCLE) for each in scripts))


def replicas(trainer: Trainer) -> int:
    return max(trainer.accelerator.num_processes, trainer.args.n_gpu)


def scripts_of(trainer: Trainer) -> list[Any]:
    """The user's code that has a part in the loss."""
    cls: type = type(trainer)
    code = (_override_of(trainer), *_loss_methods(cls), trainer.compute_loss_func, _forward_of(trainer))
    return [each for each in code if callable(each) and not _is_the_librarys(each)]


def _override_of(trainer: Trainer) -> Any:
    return None if owner_of(trainer, "compute_loss") is Trainer else trainer.compute_loss


def _own(cls: type) -> list[type]:
    return [each for each in cls.__mro__[:-1] if not _is_the_librarys(each)]


@functools.lru_cache(maxsize=64)
def _loss_methods(cls: type) -> list[Any]:
    """Each compute_loss() of the user's classes, and the methods that those lead to."""
    methods, names = [], ["compute_loss"]
    for name in names:
        for method in filter(inspect.isfunction, (vars(each).get(name) for each in _own(cls))):
            methods.append(method)
            names += sorted({*names_in(syntax_of(method) or [])}.difference(names))
    return methods


def is_multiplied_in_vain(trainer: Trainer) -> bool:
    """Whether nothing that Trainer's own compute_loss() calls will divide by the count."""
    if not trainer.args.average_tokens_across_devices or not trainer.model_accepts_loss_kwargs:
        return False
    if trainer.compute_loss_func is not None or _trainer_may_use_count(trainer):
        return False
    return not _makes_up_for_ranks(trainer.__class__)


@functools.lru_cache(maxsize=64)
def _makes_up_for_ranks(cls: type) -> bool:
    """Or needs the factor, as one does that divides by the count of all ranks."""
    return any(_names(each, _NAMES_THE_RANKS) or _divides_by(each, _NAMES_THE_COUNT) for each in _loss_methods(cls))


def _forward_of(trainer: Trainer) -> Any:
    """As it is now: a library of kernels may have put its own on the object."""
    model = getattr(trainer.model, "_orig_mod", trainer.model)
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # peft
    forward = inspect.unwrap(model.forward)
    return getattr(forward, "__func__", forward)


def _trainer_may_use_count(trainer: Trainer) -> bool:
    if trainer.compute_loss_func is not None:
        return _may_read_count(trainer.compute_loss_func)
    if trainer.label_smoother is not None:
        return COUNT in inspect.signature(trainer.label_smoother).parameters
    return bool(trainer.model_accepts_loss_kwargs) and _may_get_count_to_a_loss(_forward_of(trainer))


@functools.lru_cache(maxsize=64)
def _may_get_count_to_a_loss(forward: Any) -> bool:
    """Most hand their **kwargs to the model's body alone, which gets no labels."""
    nodes = syntax_of(forward)
    if nodes is None or any("num_items" in name or name == "locals" for name in names_in(nodes)):
        return True
    if "labels" not in inspect.signature(forward).parameters:
        return _may_read_count(forward)
    calls = [each for each in nodes if isinstance(each, ast.Call) and any(it.arg is None for it in each.keywords)]
    unpacked = {it.value for each in calls for it in each.keywords if it.arg is None}
    if any(each not in unpacked for each in _open_ended_uses(nodes)) and not _is_the_librarys(forward):
        return True
    return any(re.search("label|loss|target", name) for each in calls for name in names_in(list(ast.walk(each))))


def _is_the_librarys(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("transformers.")


def _open_ended_uses(nodes: list[ast.AST]) -> list[ast.Name]:
    signatures = (each for each in nodes if isinstance(each, ast.arguments))
    open_ended = {name.arg for each in signatures for name in (each.vararg, each.kwarg) if name is not None}
    return [each for each in nodes if isinstance(each, ast.Name) and each.id in open_ended]


def _only_hands_count_up(override: Any) -> bool:
    """To Trainer's own compute_loss(), with no other class in between."""
    nodes, classes = syntax_of(override) or [], type(getattr(override, "__self__", None)).__mro__
    upward = [each for each in nodes if isinstance(each, ast.Call) and getattr(each.func, "attr", "") == "compute_loss"]
    handed = {node for each in upward for node in ast.walk(each)}
    uses = [*_open_ended_uses(nodes), *(each for each in nodes if "num_items" in getattr(each, "id", ""))]
    return bool(uses) and handed.issuperset(uses) and sum("compute_loss" in vars(each) for each in classes) == 2


def _is_divided_by(cycle: int, terms: list[Term]) -> bool:
    """The same number may be the batch size that makes a mean of a sum, or the number of losses that are averaged."""

    def is_divided(term: Term) -> bool:
        return is_among(cycle, term.divisors) and (not _is_a_sum(term) or len(term.divisors) > 1)

    return len(terms) not in (0, cycle) and all(map(is_divided, terms))


def _is_a_sum(term: Term) -> bool:
    return set(term.combined_by) - {"Gather"} == {"Sum"}


def _may_read_count(function: Any) -> bool:
    """Trainer makes each override take the count, and most never look at it."""
    nodes = syntax_of(function)
    if nodes is None:
        return True
    return bool(_open_ended_uses(nodes)) or any("num_items" in name or name == "locals" for name in names_in(nodes))


def _divides_by(function: Any, pattern: re.Pattern[str]) -> bool:
    """Not counting what it divides for a log."""
    divisions = [each for each in syntax_of(function) or [] if isinstance(getattr(each, "op", None), ast.Div)]
    divisions = [each for each in divisions if not {"item", "detach"} & {*names_in(list(ast.walk(each)))}]
    divisors = (getattr(each, "right", None) or getattr(each, "value", each) for each in divisions)
    return any(pattern.search(name) for each in divisors for name in names_in(list(ast.walk(each))))


def _names(function: Any, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(name) for name in names_in(syntax_of(function) or []) if " " not in name)
