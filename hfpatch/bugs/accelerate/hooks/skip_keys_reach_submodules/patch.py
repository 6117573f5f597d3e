"""skip_keys is not passed on to the hooks below the modules that the device map names."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.context import holding

_skip_keys: ContextVar[Any] = ContextVar("skip_keys", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:attach_align_device_hook_on_blocks")
    def attach_align_device_hook_on_blocks(call: Call) -> Any:
        with holding(_skip_keys, call.skip_keys):
            return call.proceed()

    @patch.wrap("accelerate.hooks:attach_execution_device_hook")
    def attach_execution_device_hook(call: Call) -> Any:
        if call.skip_keys is not None or _skip_keys.get() is None:
            return call.proceed()
        patch.fired()
        return call.proceed(skip_keys=_skip_keys.get())
