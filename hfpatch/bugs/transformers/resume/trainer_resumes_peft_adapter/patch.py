"""Trainer saves only the adapter of a peft model, and then does not take that for a checkpoint."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")
    def load_from_checkpoint(original: Original, self: Any, resume_from_checkpoint: str, model: Any = None) -> Any:
        try:
            return original(self, resume_from_checkpoint, model)
        except ValueError as error:
            model = self.model if model is None else model
            saved = any(Path(resume_from_checkpoint).glob("adapter_model.*"))
            if not (saved and hasattr(model, "load_adapter") and "Can't find a valid checkpoint" in str(error)):
                raise
        model.load_adapter(resume_from_checkpoint, model.active_adapter, is_trainable=True)
        patch.fired()
        return None
