"""post_forward() goes through a set that its last call has replaced by None."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:AlignDevicesHook.post_forward")
    def post_forward(call: Call) -> Any:
        hook = call.self
        if hook.offload and vars(hook).get("tied_pointers_to_remove", ()) is None:
            hook.tied_pointers_to_remove = set()
            patch.fired()
        return call.proceed()
