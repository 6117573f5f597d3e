"""Each hook of a sequence gets the module that the one before has returned, and AlignDevicesHook returns None."""

from typing import Any

from accelerate import hooks

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:SequentialHook.detach_hook")
    def detach_hook(call: Call) -> Any:
        sequence = call.self.hooks
        if not any(isinstance(each, hooks.AlignDevicesHook) for each in sequence[:-1]):
            return call.proceed()
        patch.fired()
        module = call.module
        for hook in sequence:
            returned = hook.detach_hook(module)
            module = module if returned is None else returned
        return module
