"""A module as one of its users is to see it."""

import importlib
from types import ModuleType
from typing import Any, Mapping

import wrapt


class ModuleView(wrapt.ObjectProxy):
    def __init__(self, module: ModuleType, names: Mapping[str, Any]) -> None:
        super().__init__(module)
        self._self_names = names

    def __getattr__(self, name: str) -> Any:
        return self._self_names[name] if name in self._self_names else getattr(self.__wrapped__, name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return importlib.import_module, (self.__wrapped__.__name__,)
