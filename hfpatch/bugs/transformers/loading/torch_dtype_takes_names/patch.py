"""torch_dtype="bfloat16", as a command line or a YAML file gives it, is refused."""

from typing import Any

from hfpatch.bugs._shared.from_pretrained import FROM_CONFIG, FROM_PRETRAINED, FromPretrained
from hfpatch.bugs.transformers.loading._dtypes import named_dtype
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.DTYPE_NAME)
    @patch.wrap(FROM_CONFIG, stage=FromPretrained.DTYPE_NAME)
    def build(call: Call) -> Any:
        given = call.get("torch_dtype")
        if named_dtype(given) is given:
            return call.proceed()
        patch.fired()
        return call.proceed(torch_dtype=named_dtype(given))
