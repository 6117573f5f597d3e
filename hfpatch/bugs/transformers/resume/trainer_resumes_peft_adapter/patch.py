"""Trainer saves only the adapter of a peft model, and then does not take that for a checkpoint."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from transformers import utils

from hfpatch.patching.handle import Call, Patch

_WHOLE_MODEL = (utils.WEIGHTS_NAME, utils.WEIGHTS_INDEX_NAME, utils.SAFE_WEIGHTS_NAME, utils.SAFE_WEIGHTS_INDEX_NAME)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")
    def load_from_checkpoint(call: Call) -> Any:
        model, folder = call.self.model if call.model is None else call.model, Path(call.resume_from_checkpoint)
        only_adapter = any(folder.glob("adapter_model.*")) and not any(
            (folder / name).is_file() for name in _WHOLE_MODEL
        )
        if not (only_adapter and hasattr(model, "load_adapter")):
            return call.proceed()
        patch.fired()
        model.load_adapter(call.resume_from_checkpoint, model.active_adapter, is_trainable=True)
        return None
