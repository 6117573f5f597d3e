"""One call of a wrapped function, with its arguments by name."""

from __future__ import annotations

from inspect import Parameter
from typing import TYPE_CHECKING, Any, Callable, ClassVar, Sequence

if TYPE_CHECKING:
    # What `original` would do: the fix that it calls, the type of that one's call, its `original`, and so on.
    NextFix = tuple[Callable[["Call"], Any], type["Call"], Callable[..., Any], "NextFix"] | None

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Call:
    """`call.model` is the argument of that name, however it was passed, or its default."""

    __slots__ = ("_args", "_kwargs", "_next", "original")

    _positions: ClassVar[dict[str, int]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}  # has every named parameter
    _rest: ClassVar[str] = ""  # the name of its *args

    # Whoever makes a call sets these: an `__init__` would be one more function in every step.
    original: Callable[..., Any]  # the function with the patches below this one
    _args: tuple[Any, ...]
    _kwargs: dict[str, Any]
    _next: NextFix

    def proceed(self, /, **changes: Any) -> Any:
        """Go on to the original function, with these arguments changed."""
        if not changes:
            if self._next is None:
                return self.original(*self._args, **self._kwargs)
            fix, make_call, original, next_fix = self._next  # which saves unpacking and packing the arguments
            call = make_call()
            call.original, call._args, call._kwargs, call._next = original, self._args, self._kwargs, next_fix
            return fix(call)
        args, kwargs = list(self._args), dict(self._kwargs)
        for name, value in changes.items():
            position = self._positions.get(name, len(args))
            if name == self._rest:
                args[len(self._positions) :] = value
            elif position < len(args):
                args[position] = value
            else:
                kwargs[name] = value
        return self.original(*args, **kwargs)

    def get(self, name: str, default: Any = None) -> Any:
        """For a parameter that only some versions have, and for a keyword that goes into **kwargs."""
        if name in self._positions and self._positions[name] < len(self._args):
            return self._args[self._positions[name]]
        return self._kwargs[name] if name in self._kwargs else self._defaults.get(name, default)

    def __contains__(self, name: str) -> bool:
        return name in self._defaults or name in self._kwargs

    def lacks(self, names: Sequence[str]) -> bool:
        """Whether it is certain at a glance that none of these was passed. The object itself is no such argument."""
        kwargs = self._kwargs
        for name in names:  # torch.compile cannot trace isdisjoint()
            if name in kwargs:
                return False
        return len(self._args) < 2

    @property
    def instance(self) -> Any:
        """The object whose method this is, whatever a decorator has made of the parameters."""
        return self._args[0]

    @property
    def arguments(self) -> dict[int | str, Any]:
        """All of them, each under the position or the keyword that it was passed by."""
        return dict([*enumerate(self._args), *self._kwargs.items()])

    def without(self, *keywords: str) -> Call:
        """The same call without these keywords."""
        return self._with(self._args, {k: v for k, v in self._kwargs.items() if k not in keywords})

    @property
    def surplus(self) -> tuple[Any, ...]:
        """The positional arguments after the named ones."""
        return self._args[len(self._positions) :]

    def without_surplus(self) -> Call:
        return self._with(self._args[: len(self._positions)], self._kwargs)

    def _with(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        call = type(self)()
        call.original, call._args, call._kwargs, call._next = self.original, args, kwargs, self._next
        return call

    def __getattr__(self, name: str) -> Any:
        """It slows every attribute down. But without it, the compiler of torch 2.1 takes an argument for None."""
        raise AttributeError(f"the call has no argument {name!r}")


def call_type(parameters: Sequence[Parameter]) -> type[Call]:
    """A subclass with one property for each parameter: these are read in every training step."""
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    positions = {each.name: position for position, each in enumerate(named) if each.kind in _POSITIONAL}
    defaults = {each.name: None if each.default is each.empty else each.default for each in named}
    members: dict[str, Any] = {"__slots__": (), "_positions": positions, "_defaults": defaults}
    for each in parameters:
        if each.kind is each.VAR_POSITIONAL:
            members.update({"_rest": each.name, each.name: Call.surplus})
        elif each.kind is each.VAR_KEYWORD:
            members[each.name] = property(lambda call: {k: v for k, v in call._kwargs.items() if k not in defaults})
        else:
            members[each.name] = _argument(each.name, positions.get(each.name))
    return type("Call", (Call,), members)


def _argument(name: str, position: int | None) -> property:
    def read(call: Call) -> Any:
        return call._args[position] if position is not None and position < len(call._args) else call.get(name)

    return property(read)
