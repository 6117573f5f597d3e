"""torch_dtype="bfloat16", as a command line or a YAML file gives it, is refused."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.loading._dtypes import named_dtype
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._from_config")
    def build(call: Call) -> Any:
        given = call.get("torch_dtype")
        if named_dtype(given) is given:
            return call.proceed()
        patch.fired()
        return call.proceed(torch_dtype=named_dtype(given))
