"""OPTAttention multiplies its queries by `scaling`, and hands that factor to the attention function too."""

from typing import Any

from hfpatch.bugs._shared.modules import copy_of
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap_when_imported("transformers.models.opt.modeling_opt:OPTAttention.forward")
    def forward(call: Call) -> Any:
        layer = call.instance
        if layer.scaling != layer.head_dim**-0.5:  # a script has made up for it
            return call.proceed()
        patch.fired()
        return call.proceed(
            self=copy_of(layer, scaling=1.0, q_proj=lambda hidden: layer.q_proj(hidden) * layer.scaling)
        )
