"""OPTAttention multiplies its queries by `scaling`, and hands that factor to the attention function too."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


class _ScaledOnce:
    """The layer, as its own forward() sees it. torch.compile can trace this, and not the copying of a module."""

    scaling = 1.0

    def __init__(self, layer: Any) -> None:
        self._layer = layer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._layer, name)

    def q_proj(self, hidden: Any) -> Any:
        return self._layer.q_proj(hidden) * self._layer.scaling


def apply(patch: Patch) -> None:
    @patch.wrap_when_imported("transformers.models.opt.modeling_opt:OPTAttention.forward")
    def forward(call: Call) -> Any:
        layer = call.instance
        if layer.scaling != layer.head_dim**-0.5:  # a script has made up for it
            return call.proceed()
        patch.fired()
        return call.proceed(self=_ScaledOnce(layer))
