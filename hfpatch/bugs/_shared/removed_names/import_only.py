"""Names that exist only so that an import succeeds. Whoever really uses one is told what to install."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from typing import Any, Callable, NoReturn


def names_that_peft_takes(file: str, module: str) -> list[str]:
    """What one of peft's files imports from a module. An added name can fool other code, so no other is added."""
    spec: Any = importlib.util.find_spec("peft")
    path = os.path.join(spec.submodule_search_locations[0], file)
    source = spec.loader.get_data(path).decode() if os.path.exists(path) else ""
    statements = re.findall(rf"^from {re.escape(module)} import (\([^)]*\)|.*)", source, re.MULTILINE)
    return re.findall(r"\w+", " ".join(statements))


def missing_class(name: str, needed: str) -> type:
    """Good for annotations, `isinstance` and as a base. Nothing is ever an instance of it."""
    message = f"{name} needs {needed}. hfpatch has added the name only so that an import succeeds."

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(message)

    class Missing(type):
        __call__ = refuse

        def __getattr__(cls, attribute: str) -> NoReturn:
            raise AttributeError(message)

    return Missing(name, (), {"__doc__": message})


def absent_backend(device: str, plugin: str, needed: str) -> Callable[..., bool]:
    """An `is_..._available` for hardware that this accelerate cannot drive."""

    def is_available(check_device: bool = False) -> bool:
        if importlib.util.find_spec(plugin):
            importlib.import_module(plugin)  # Intel's also serves CPUs
            if getattr(getattr(sys.modules["torch"], device, None), "is_available", bool)():
                raise RuntimeError(f"{plugin} has found a device, but using it needs {needed}.")
        return False

    return is_available
