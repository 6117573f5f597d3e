"""Taking mixed precision off leaves forward bound to the model not at all, or twice if it has hooks."""

from __future__ import annotations

import inspect
from typing import Any

from torch import nn

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.other:extract_model_from_parallel")
    def extract_model_from_parallel(call: Call) -> Any:
        if call.get("keep_fp32_wrapper", True):
            return call.proceed()
        before = [
            (each, vars(each)["_original_forward"]) for each in _nest(call.model) if "_original_forward" in vars(each)
        ]
        result = call.proceed()
        for module, forward in before:
            if _is_misbound(module.forward, forward):
                module.forward = forward
                patch.fired()
        return result


def _nest(model: Any) -> list[nn.Module]:
    """The model, and what lies inside its compiled and parallel wrappers."""
    if not isinstance(model, nn.Module):
        return []
    children = {**vars(model), **model._modules}
    return [model, *_nest(children.get("_orig_mod", children.get("module")))]


def _is_misbound(found: Any, right: Any) -> bool:
    if inspect.ismethod(found):
        return found.__func__ == right
    return inspect.ismethod(right) and found is inspect.unwrap(right.__func__)
