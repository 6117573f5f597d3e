"""total_limit sorts checkpoints as text, so checkpoint_10 is deleted before checkpoint_9."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from typing import Any

from accelerate import Accelerator

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.save_state")
    def save_state(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        project = self.project_configuration
        if not project.automatic_checkpoint_naming or project.total_limit is None:
            return original(self, *args, **kwargs)
        folder = os.path.join(self.project_dir, "checkpoints")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        surplus = max(len(names) + 1 - project.total_limit, 0)
        oldest = sorted(names, key=_by_number)[:surplus]
        if set(oldest) == set(sorted(names)[:surplus]):
            return original(self, *args, **kwargs)
        patch.fired()
        for name in oldest if self.is_local_main_process else ():
            with suppress(FileNotFoundError):  # another machine that shares the folder was faster
                shutil.rmtree(os.path.join(folder, name))
        with swapped(project, "total_limit", None):
            return original(self, *args, **kwargs)


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
