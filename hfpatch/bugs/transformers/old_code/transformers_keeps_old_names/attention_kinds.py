"""LlamaFlashAttention2, LlamaSdpaAttention and their like. One class now does the work of all."""

import functools
from typing import Any

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.patching.handle import Call, Patch


@functools.lru_cache(maxsize=None)
def kind_of(patch: Patch, base: Any, name: str) -> type:
    """A subclass. The library's layers count as its instances if they attend in its way."""
    implementation = "flash_attention_2" if "Flash" in name else "sdpa"

    def forward(call: Call) -> Any:
        layer = call.instance
        if isinstance(layer, kind) and kind not in type(layer).__mro__:
            raise RuntimeError(
                f"hfpatch: this code changes {name}, which transformers no longer uses, so the change would be lost. "
                + way_to_real_release(patch, "4.48.0")
            )
        return call.proceed()

    refusal = patch.wrap_later(forward)

    class Kind(type):
        def __instancecheck__(cls, layer: Any) -> bool:
            if cls is kind and type(layer) is base:
                return getattr(getattr(layer, "config", None), "_attn_implementation", None) == implementation
            return super().__instancecheck__(layer)

        def __setattr__(cls, attribute: str, value: Any) -> None:
            super().__setattr__(attribute, value)
            if cls is kind and callable(value):
                refusal.put_on(base, "forward")

    kind = Kind(name, (base,), {"__module__": base.__module__})
    return kind
