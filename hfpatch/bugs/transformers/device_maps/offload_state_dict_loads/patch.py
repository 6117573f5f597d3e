"""from_pretrained() hands the model to offload_weight() as one argument too many."""

from __future__ import annotations

from typing import Any

from transformers import modeling_utils

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    real = modeling_utils.offload_weight

    def offload_weight(weight: Any, name: str, *rest: Any, **options: Any) -> Any:
        if rest and isinstance(rest[0], modeling_utils.nn.Module):
            patch.fired()
            rest = rest[1:]
        return real(weight, name, *rest, **options)

    patch.replace("transformers.modeling_utils:offload_weight", offload_weight)
