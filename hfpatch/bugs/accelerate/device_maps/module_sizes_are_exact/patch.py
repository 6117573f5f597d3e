"""compute_module_sizes() counts an empty model's tied weights twice, and a bool as an eighth of a byte.

It is replaced, not corrected afterwards, which would walk the model twice. dtype_byte_size() stays
as it is: it also decides how checkpoints are sharded.
"""

from __future__ import annotations

import inspect
from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs.accelerate.device_maps._declared_ties import declared_ties, modules_with
from hfpatch.bugs.accelerate.device_maps._sizes import measure
from hfpatch.bugs.accelerate.device_maps._ties import named_modules
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import untraced

_KNOWN = ("dtype", "special_dtypes", "buffers_only")


def apply(patch: Patch) -> None:
    installed = modeling.compute_module_sizes
    if getattr(installed, "__globals__", None) is not vars(modeling):
        raise RuntimeError("other code has wrapped or replaced compute_module_sizes(), and would no longer be called")
    accepted = tuple(inspect.signature(installed).parameters)[1:]
    patch.only_if(accepted == _KNOWN[: len(accepted)], "compute_module_sizes() has been rewritten")
    shrinks_integers = not any("torch.uint" in each for each in installed.__code__.co_consts if isinstance(each, tuple))

    @patch.wrap("accelerate.utils.modeling:compute_module_sizes")
    @untraced
    def compute_module_sizes(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        given = {**dict(zip(accepted, args)), **kwargs}
        well_formed = len(given) == len(args) + len(kwargs) and given.keys() <= set(accepted)
        # FSDP, for one, lists its parameters in a way of its own.
        if not well_formed or getattr(type(model), "named_parameters", None) is not torch.nn.Module.named_parameters:
            return original(model, *args, **kwargs)
        modules, buffers_only = named_modules(model), given.get("buffers_only", False)
        ties = {} if buffers_only else declared_ties(modules, patch.warn_once)
        if ties:
            modules = modules_with(modules, ties)
        found = measure(modules, given.get("dtype"), given.get("special_dtypes"), buffers_only, shrinks_integers)
        if found.corrected or ties:
            patch.fired()
        return found.sizes
