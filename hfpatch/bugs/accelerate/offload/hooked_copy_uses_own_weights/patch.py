"""A hook's forward() is a closure over its module, so a deep copy goes on calling the original.

Upstream changed what forward() is on every hooked module. Here only a copy changes, at the moment it is made.
"""

from __future__ import annotations

import copy
from types import CellType, FunctionType, MethodType
from typing import Any, Iterator

from accelerate import hooks
from accelerate.utils.operations import ConvertOutputsToFp32

from hfpatch.patching.handle import Call, Patch

_FORWARDS = ("forward", "_old_forward", "_original_forward")
_MOST_WRAPPERS = 8


def apply(patch: Patch) -> None:
    @patch.wrap("torch.nn.modules.module:Module.__setstate__")
    def __setstate__(call: Call) -> Any:
        result, duplicate = call.proceed(), call.self
        own = vars(duplicate)
        if "_hf_hook" not in own or "forward" not in own:
            return result
        original = next(_hooked_modules(own["forward"], _MOST_WRAPPERS), None)
        if original is None:
            if not any(each is duplicate for each in getattr(own["forward"], "args", ())):
                patch.warn_once(f"forward() of {type(duplicate).__name__} is no function: a copy may call the original")
        elif type(original) is type(duplicate) and vars(original).get("_parameters") is not own.get("_parameters"):
            patch.acted()  # the two give the same results until one of them changes
            own.update({name: _rebound(own[name], original, duplicate) for name in _FORWARDS if name in own})
        return result


def _held_by(wrapper: Any) -> list[Any]:
    if type(wrapper) is ConvertOutputsToFp32:
        return [wrapper.model_forward]
    if type(wrapper) is MethodType:
        return [wrapper.__func__]
    return [_content(cell) for cell in wrapper.__closure__ or ()] if type(wrapper) is FunctionType else []


def _content(cell: CellType) -> Any:
    return None if cell == CellType() else cell.cell_contents  # a variable may be unassigned


def _hooked_modules(wrapper: Any, depth: int) -> Iterator[Any]:
    """Mixed precision, and the script, may have put their closures around the hook's."""
    if type(wrapper) is FunctionType and wrapper.__globals__ is vars(hooks):
        yield dict(zip(wrapper.__code__.co_freevars, _held_by(wrapper))).get("module")
    for held in _held_by(wrapper) if depth else ():
        yield from _hooked_modules(held, depth - 1)


def _rebound(value: Any, original: Any, duplicate: Any, depth: int = _MOST_WRAPPERS) -> Any:
    """The same chain of wrappers around the duplicate. What does not lead to the original stays shared."""
    if value is original:
        return duplicate
    held = _held_by(value) if depth else []
    changed = [_rebound(each, original, duplicate, depth - 1) for each in held]
    if type(value) is MethodType and depth:
        is_ours = value.__self__ is original or value.__self__ is duplicate
        return MethodType(changed[0], duplicate) if is_ours else value
    if all(new is old for new, old in zip(changed, held)):
        return value
    if type(value) is FunctionType:
        cells = (
            cell if new is old else CellType(new) for cell, new, old in zip(value.__closure__ or (), changed, held)
        )
        twin: Any = FunctionType(value.__code__, value.__globals__, value.__name__, value.__defaults__, tuple(cells))
        twin.__kwdefaults__ = copy.copy(value.__kwdefaults__)
    else:
        twin = object.__new__(ConvertOutputsToFp32)
    replacements = {id(old): new for new, old in zip(changed, held)}
    vars(twin).update({name: replacements.get(id(each), each) for name, each in vars(value).items()})
    return twin
