"""The renaming takes off "base_model.model." only before another "model."."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_PREFIX = "base_model.model."
_adapter: ContextVar[str | None] = ContextVar("hfpatch_adapter_name", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.integrations.peft:PeftAdapterMixin.load_adapter")
    def load_adapter(call: Call) -> Any:
        patch.wake()
        with holding(_adapter, call.get("adapter_name") or "default"):
            return call.proceed()

    @patch.wrap("transformers.core_model_loading:rename_source_key", dormant=True)
    def rename_source_key(call: Call) -> Any:
        (name, pattern), known = call.proceed(), call.get("meta_state_dict") or ()
        if name in known or _adapter.get() is None:
            return name, pattern
        parts = (name[len(_PREFIX) :] if name.startswith(_PREFIX) else name).split(".")
        # A module that was trained whole, such as a classifier's head, is saved without the name of its copy.
        copies = ([*parts[:at], f"modules_to_save.{_adapter.get()}", *parts[at:]] for at in range(1, len(parts)))
        found = next((each for each in map(".".join, (parts, *copies)) if each in known), None)
        if found is not None:
            patch.fired()
        return found or name, pattern
