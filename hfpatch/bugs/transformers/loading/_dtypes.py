"""What a `dtype` argument means."""

from inspect import signature
from typing import Any

import torch

_PRINTING = ("__repr__", "__str__", "to_json_string", "to_diff_dict", "to_dict", "dict_torch_dtype_to_str")


def named_dtype(value: Any) -> Any:
    """The dtype of that name, or else the value."""
    found = vars(torch).get(value) if isinstance(value, str) else None
    return found if isinstance(found, torch.dtype) else value


def may_hold_a_dtype(config_class: type) -> bool:
    """transformers' own configs fail as they print a torch.dtype. One with code of its own for that may not."""
    own = (cls for cls in config_class.__mro__[:-1] if not cls.__module__.startswith("transformers."))
    return any(name in vars(cls) for cls in own for name in (*_PRINTING, "dtype", "__setattr__"))


def declares_dtype(config_class: Any) -> bool:
    return "dtype" in signature(config_class.__init__).parameters
