"""Runs inside the newest stack. Reads `[module, name]` pairs, and writes for each whether it exists there."""

from __future__ import annotations

import importlib
import inspect
import json
import re
import sys
from typing import Any

_MISSING = object()


def state(module: str, name: str) -> str:
    first, member, argument = re.fullmatch(r"(\w+)(?:\.(\w+)|\((\w+)=\))?", name).groups()  # type: ignore[union-attr]
    try:
        found: Any = getattr(importlib.import_module(module), first, _MISSING)
        if found is _MISSING:
            return "no class" if member or argument else "gone"
        fields = getattr(found, "__dataclass_fields__", {})
        if member:
            return "there" if hasattr(found, member) or member in fields else "gone"
        return "there" if not argument or argument in fields or _takes(found, argument) else "gone"
    except (ImportError, NameError) as error:
        if not f"{module}.".startswith(f"{getattr(error, 'name', None)}."):
            return "needs a package that the stack lacks"
        return "no class" if member or argument else "gone"
    except RuntimeError:  # a lazy package wraps the error of an import
        return "cannot be imported"


def _takes(cls: Any, argument: str) -> bool:
    """A metaclass may rename it, as that of the model outputs does."""
    entry = type(cls).__call__ if inspect.isfunction(type(cls).__call__) else cls.__init__
    parameters = inspect.signature(entry, follow_wrapped=False).parameters
    return argument in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


if __name__ == "__main__":
    pairs = json.load(sys.stdin)
    with open(sys.argv[1], "w") as results:
        json.dump([state(*pair) for pair in pairs], results)
