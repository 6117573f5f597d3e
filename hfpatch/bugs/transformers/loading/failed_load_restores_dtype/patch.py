"""A model is built with its dtype as torch's default. If that fails, the default stays changed."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

import torch

from hfpatch.bugs._shared.from_pretrained import FROM_CONFIG, FROM_PRETRAINED, FromPretrained
from hfpatch.patching.handle import Call, Patch

# The default dtype before and after each change that this load has made. Other threads make their own.
_changes: ContextVar[list[tuple[torch.dtype, torch.dtype]] | None] = ContextVar("changes", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OBSERVER)
    @patch.wrap(FROM_CONFIG, stage=FromPretrained.OBSERVER)
    def build(call: Call) -> Any:
        changes: list[tuple[torch.dtype, torch.dtype]] = []
        token = _changes.set(changes)
        try:
            return call.proceed()
        except BaseException:  # Ctrl-C in a notebook, too
            for before, after in reversed(changes):
                if before != after == torch.get_default_dtype():
                    torch.set_default_dtype(before)
                    patch.acted()  # it matters only if the run goes on
            raise
        finally:
            _changes.reset(token)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel._set_default_torch_dtype")
    def set_default_torch_dtype(call: Call) -> Any:
        before, changes = call.proceed(), _changes.get()
        if changes is not None:
            changes.append((before, call.dtype))
        return before
