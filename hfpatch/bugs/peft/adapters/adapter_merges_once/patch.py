"""A layer's merge() only warns about the adapters that it has merged already."""

from typing import Any

from hfpatch.bugs.peft.adapters._merging import adapted_layers, around_merging
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def merge_all(call: Call) -> Any:
        for cls in {type(each) for each in adapted_layers(call.instance) if getattr(each, "merged_adapters", ())}:
            one_layer.put_on(cls, "merge")
        return call.proceed()

    def merge_layer(call: Call) -> Any:
        layer = call.instance
        wanted = call.get("adapter_names") or layer.active_adapters
        new = [name for name in wanted if name not in layer.merged_adapters]
        if len(new) == len(wanted) or (new and "adapter_names" not in call):
            return call.proceed()
        patch.fired()
        return call.proceed(adapter_names=new) if new else None

    one_layer = patch.wrap_later(merge_layer)
    around_merging(patch, merge_all)
