"""What a checkpoint says of the run that wrote it. Its pickles are only searched, never loaded."""

from __future__ import annotations

import json
import re
import zipfile
from pathlib import Path
from typing import Any

from hfpatch.bugs._shared.newer_files.refusals import renamed_weights
from hfpatch.bugs.transformers.later_files._versions import INSTALLED, series

NOTE = "later_checkpoint.json"  # what a run has taken over from a later checkpoint, and its own must hand on
# An adapter's checkpoint has no config, so these must tell. Each came with that version.
_KEYS_OF_STATE = {
    "logging_steps": (4, 32),
    "train_batch_size": (4, 36),
    "stateful_callbacks": (4, 41),
    "best_global_step": (4, 50),
}
_ARGUMENTS = {b"use_seedable_sampler": (4, 38), b"average_tokens_across_devices": (4, 46)}
_IS_NOT_SEEDABLE = rb"(?s)use_seedable_sampler(q.|r....|\x94)?\x89"  # the key, its number in the memo, and False


class Checkpoint:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.state, self.note = self._json("trainer_state.json"), self._json(NOTE)
        arguments = self.folder / "training_args.bin"
        self._arguments = arguments.read_bytes() if arguments.is_file() else b""
        self.version = max(
            series(self._json("config.json").get("transformers_version")),
            *(first for key, first in _KEYS_OF_STATE.items() if key in self.state),
            *(first for key, first in _ARGUMENTS.items() if key in self._arguments),
            (),
        )

    @property
    def shuffles_by_seed(self) -> bool:
        return self.version >= (4, 38) and not re.search(_IS_NOT_SEEDABLE, self._arguments)

    @property
    def has_adamw_of_torch(self) -> bool:
        file = self.folder / "optimizer.pt"
        if not zipfile.is_zipfile(file):
            return False
        with zipfile.ZipFile(file) as archive:
            return any(b"amsgrad" in archive.read(each) for each in archive.namelist() if each.endswith("data.pkl"))

    def names_of_weights(self) -> list[str]:
        """Later versions write only safetensors."""
        file = self.folder / "model.safetensors"
        if not file.is_file():
            return list(self._json("model.safetensors.index.json").get("weight_map", ()))
        with file.open("rb") as opened:
            size = min(int.from_bytes(opened.read(8), "little"), file.stat().st_size)
            try:
                return [name for name in json.loads(opened.read(size)) if name != "__metadata__"]
            except ValueError:  # Trainer is about to read it, and to say what is wrong
                return []

    def refusal(self, has: str, lacking: str) -> ValueError:
        writer = "transformers {}.{} or later".format(*self.version)
        patch_id = "trainer-resumes-later-checkpoint"
        return renamed_weights(self.folder, has, lacking, installed=INSTALLED, writer=writer, patch_id=patch_id)

    def _json(self, name: str) -> dict[str, Any]:
        file = self.folder / name
        return json.loads(file.read_bytes()) if file.is_file() else {}
