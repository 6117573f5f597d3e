"""Trainer takes a forward(**kwargs) as a promise to divide by `num_items_in_batch`, and then does not divide itself."""

from __future__ import annotations

import ast
import inspect
from typing import Any, Iterator

from hfpatch.bugs._shared.syntax import names_in, syntax_of
from hfpatch.bugs.transformers._old_signatures import COUNT
from hfpatch.bugs.transformers.old_code._classes import is_foreign

_STEPS = ("training_step", "compute_loss")


def average_over_accumulation(trainer: Any, is_certain: bool = True) -> bool:
    """For old code, which made no such promise. Says whether the Trainer had believed it."""
    if not getattr(trainer, "model_accepts_loss_kwargs", False) or trainer.compute_loss_func is not None:
        return False
    model = trainer.accelerator.unwrap_model(trainer.model)
    model = getattr(model, "_orig_mod", model)
    model = model.get_base_model() if hasattr(model, "get_base_model") else model
    asks_the_model, may_be_counted = trainer.label_smoother is None, False
    for name in _STEPS:
        gets_the_count = True
        for nodes in _overrides(trainer, name):
            upward = _calls(nodes, name)
            divides_by_the_count = any(COUNT in names_in(list(ast.walk(each))) for each in _divisors(nodes))
            uses_the_count = divides_by_the_count or (COUNT in names_in(nodes) and not upward)
            if _divides_by_itself(nodes) or (gets_the_count and uses_the_count):
                return False
            gets_the_count &= bool(upward) and (COUNT in names_in(nodes) or any(map(_hands_on, upward)))
            may_be_counted |= any(map(_hands_on, nodes))
        asks_the_model &= gets_the_count
    if asks_the_model and scales_its_loss(type(model)):
        return False
    if not is_certain and (may_be_counted or _may_read_the_count(type(model))):
        return False
    trainer.model_accepts_loss_kwargs = False
    return True


def _overrides(trainer: Any, name: str) -> Iterator[list[ast.AST]]:
    """The syntax of each of the user's definitions that a call goes through, with that of its helpers."""
    for owner in (each for each in (trainer, *type(trainer).__mro__) if name in vars(each)):
        if not is_foreign(vars(owner)[name]):
            return
        nodes = _with_helpers(trainer, vars(owner)[name], {*_STEPS})
        yield nodes
        if not _calls(nodes, name):
            return


def _with_helpers(trainer: Any, method: Any, seen: set[str]) -> list[ast.AST]:
    """A method whose result is dropped, such as one that logs, has no part in the loss."""
    nodes = syntax_of(method) or []
    dropped = {each.value for each in nodes if isinstance(each, ast.Expr)}
    called: list[Any] = [each.func for each in nodes if isinstance(each, ast.Call) and each not in dropped]
    own = next((each.arg for each in nodes if isinstance(each, ast.arg)), None)
    for name in (each.attr for each in called if getattr(getattr(each, "value", None), "id", "") == own):
        helper = inspect.getattr_static(trainer, name, None)
        helper = helper.__func__ if isinstance(helper, (staticmethod, classmethod)) else helper
        if name not in seen and inspect.isfunction(helper) and is_foreign(helper):
            seen.add(name)
            nodes = nodes + _with_helpers(trainer, helper, seen)
    return nodes


def scales_its_loss(cls: Any) -> bool:
    for owner in (each for each in cls.__mro__ if "forward" in vars(each)):
        nodes = syntax_of(owner.forward) or []
        if COUNT in names_in(nodes) or _divides_by_itself(nodes):
            return True
        if any(map(_hands_on, _calls(nodes, "loss_function"))):
            # The library's loss for sequences counts in only one of its three kinds of problem.
            return not any("ForSequenceClassification" in each.__name__ for each in (cls, owner))
        if not _leaves_it_to_its_parent(nodes):
            break
    return False


def _leaves_it_to_its_parent(nodes: list[ast.AST]) -> bool:
    """Each result is that of `super().forward(..., **kwargs)`, as in LLaVA."""
    keywords = _names_of_kwargs(nodes)
    upward = {
        each
        for each in _calls(nodes, "forward")
        if "super" in names_in(list(ast.walk(each.func)))
        and any(word.arg is None and getattr(word.value, "id", "") in keywords for word in each.keywords)
    }
    return bool(upward) and all(each.value in upward for each in nodes if isinstance(each, ast.Return))


def _may_read_the_count(cls: Any) -> bool:
    nodes = syntax_of(cls.forward) or []
    keywords = _names_of_kwargs(nodes)
    calls = (each for each in nodes if isinstance(each, ast.Call))
    handed = {getattr(it, "id", "") for each in calls for it in (*each.args, *(word.value for word in each.keywords))}
    return bool(getattr(cls, "accepts_loss_kwargs", False) or keywords & handed or any(map(_hands_on, nodes)))


def _names_of_kwargs(nodes: list[ast.AST]) -> set[str]:
    return {each.kwarg.arg for each in nodes if isinstance(each, ast.arguments) and each.kwarg}


def _calls(nodes: list[ast.AST], *names: str) -> list[ast.Call]:
    return [each for each in nodes if isinstance(each, ast.Call) and getattr(each.func, "attr", "") in names]


def _hands_on(node: ast.AST) -> bool:
    """A call with `*args` or `**kwargs`, which may hold the count."""
    return isinstance(node, ast.Call) and (
        any(each.arg is None for each in node.keywords) or any(isinstance(each, ast.Starred) for each in node.args)
    )


def _divides_by_itself(nodes: list[ast.AST]) -> bool:
    """The usual workaround: by the number of accumulated batches, or by a variable that was given it."""
    aliases: set[str] = set()

    def is_steps(node: ast.AST) -> bool:
        return any("accum" in name.lower() or name in aliases for name in names_in(list(ast.walk(node))))

    for each in nodes:
        if isinstance(each, ast.Assign) and is_steps(each.value):
            aliases.update(it.id for it in each.targets if isinstance(it, ast.Name))
    return any(map(is_steps, _divisors(nodes)))


def _divisors(nodes: list[ast.AST]) -> list[ast.AST]:
    divisions: list[Any] = [each for each in nodes if isinstance(getattr(each, "op", None), ast.Div)]
    divisions = [each for each in divisions if not _calls([getattr(each, "left", each)], "item")]  # only for the log
    divisors = [each.right if isinstance(each, ast.BinOp) else each.value for each in divisions]
    return [*divisors, *(it for each in _calls(nodes, "div", "div_") for it in each.args[-1:])]
