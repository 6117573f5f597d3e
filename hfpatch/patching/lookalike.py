"""Generates a plain function that has another one's parameter list, and hands each call on.

Scripts read `__code__.co_varnames` and `getfullargspec`, which a `(*args, **kwargs)` wrapper or a proxy gets wrong.
"""

from __future__ import annotations

import functools
import inspect
import sys
import types
from inspect import CO_VARARGS, CO_VARKEYWORDS, Parameter
from types import CodeType, FunctionType
from typing import Any, Sequence

_RECEIVER = "_hfpatch_receiver"
_CACHED = type(functools.lru_cache(id))


def lookalike(model: Any, receiver: object) -> FunctionType:
    """A function that calls `receiver.enter(...)`, and passes for `model` once `reshape` has given it parameters."""
    plain = uncached(model)
    namespace = plain.__globals__ if type(plain) is FunctionType else {"__builtins__": __builtins__}
    function = FunctionType(_template(0, (), True, True, ""), namespace, closure=(types.CellType(receiver),))
    functools.update_wrapper(function, model)
    if plain is not model:
        vars(function).update(cache_clear=model.cache_clear, cache_info=model.cache_info)
    return function


def uncached(function: Any) -> Any:
    """The function inside an `lru_cache`."""
    return function.__wrapped__ if type(function) is _CACHED else function


def receiver_of(function: Any) -> Any:
    """Of a function from `lookalike`. None for anything else."""
    if type(function) is FunctionType and function.__code__.co_freevars == (_RECEIVER,):
        return function.__closure__[0].cell_contents  # type: ignore[index]
    return None


def reshape(
    function: FunctionType, model: Any, added: Sequence[Parameter] = (), lenient: bool = False, only_with: str = ""
) -> None:
    """Give it the model's parameters and the added ones. A lenient one takes any others too, and does not show it.

    A call whose `**kwargs` lack `only_with` goes straight to `receiver.function`.
    """
    plain = uncached(model)
    like = plain if type(plain) is FunctionType else _takes_anything
    code, defaults, keyword_defaults = like.__code__, like.__defaults__, like.__kwdefaults__
    names, named = code.co_varnames, code.co_argcount + code.co_kwonlyargcount
    positional, keywords = names[: code.co_argcount], names[code.co_argcount : named]
    rest = (names[named],) if code.co_flags & CO_VARARGS else ()
    options = (names[named + len(rest)],) if code.co_flags & CO_VARKEYWORDS else ()
    for each in () if rest and options else added:
        if each.kind is each.VAR_POSITIONAL:
            rest = rest or (each.name,)
        elif each.kind is each.KEYWORD_ONLY:
            keywords, keyword_defaults = (*keywords, each.name), {**(keyword_defaults or {}), each.name: each.default}
        else:
            positional, defaults = (*positional, each.name), (*(defaults or ()), each.default)
    if lenient:
        rest, options = rest or ("_more_args",), options or ("_more_kwargs",)

    template = _template(len(positional), keywords, bool(rest), bool(options), only_with if options else "")
    function.__code__ = template.replace(
        co_varnames=(*positional, *keywords, *rest, *options),
        co_posonlyargcount=code.co_posonlyargcount,
        co_name=code.co_name,
        co_filename=code.co_filename,
        co_firstlineno=code.co_firstlineno,
        **({"co_qualname": code.co_qualname} if sys.version_info >= (3, 11) else {}),  # type: ignore[arg-type]
    )
    function.__defaults__, function.__kwdefaults__ = defaults, keyword_defaults
    if added or lenient:
        signature = inspect.signature(model)
        if added:
            signature = signature.replace(parameters=in_order([*signature.parameters.values(), *added]))
        vars(function)["__signature__"] = signature
    elif "__signature__" not in getattr(model, "__dict__", ()):
        vars(function).pop("__signature__", None)


def in_order(parameters: Sequence[Parameter]) -> list[Parameter]:
    return sorted(parameters, key=lambda each: each.kind)


def _takes_anything(*args: Any, **kwargs: Any) -> None:
    """The shape for a callable that has no code of its own."""


@functools.lru_cache(maxsize=None)
def _template(count: int, keywords: tuple[str, ...], has_rest: bool, has_options: bool, only_with: str) -> CodeType:
    """Compiled once for each shape. The positional names are put in afterwards."""
    positional = [f"_{position}" for position in range(count)]
    rest, options = ["*_rest"] * has_rest, ["**_options"] * has_options
    parameters = [*positional, *(rest or ["*"] * bool(keywords)), *keywords, *options]
    arguments = [*positional, *rest, *(f"{name}={name}" for name in keywords), *options]
    callee = (
        f"({_RECEIVER}.enter if {only_with!r} in _options else {_RECEIVER}.function)"
        if only_with
        else f"{_RECEIVER}.enter"
    )
    # On one line, so that a traceback points at the first line of the function that it stands for.
    source = f"lambda {_RECEIVER}: lambda {', '.join(parameters)}: {callee}({', '.join(arguments)})"
    return eval(source, {})(None).__code__
