"""A hook's forward() is a closure over its module, so a deep copy goes on calling the original.

Upstream changed what forward() is on every hooked module. Here only a copy changes, at the moment it is made.
"""

from __future__ import annotations

from typing import Any

from accelerate import hooks

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("torch.nn.modules.module:Module.__setstate__")
    def __setstate__(call: Call) -> Any:
        result, self = call.proceed(), call.self
        own = vars(self)
        # Only a deep copy has had the unhooked method bound to it anew.
        if "_hf_hook" in own and getattr(own.get("_old_forward"), "__self__", None) is self:
            forward = own.get("forward")
            if getattr(forward, "__globals__", None) is vars(hooks):
                patch.acted()  # the two give the same results until one of them changes
                hook = own["_hf_hook"]
                # An idle hook gets the copy a closure of its own, without moving or offloading anything again.
                hooks.add_hook_to_module(self, hooks.ModelHook())
                own["_hf_hook"] = hook
            elif not any(each is self for each in getattr(forward, "args", ())):
                patch.warn_once(f"forward() of {type(self).__name__} has another wrapper: a copy may call the original")
        return result
