"""total_limit sorts checkpoints as text, so checkpoint_10 is deleted before checkpoint_9."""

import os
import shutil
from contextlib import suppress
from typing import Any

from hfpatch.bugs.accelerate.checkpoints._folders import oldest_first
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.save_state")
    def save_state(call: Call) -> Any:
        project = call.self.project_configuration
        if project.automatic_checkpoint_naming and project.total_limit is not None:
            folder = os.path.join(call.self.project_dir, "checkpoints")
            names = oldest_first(folder)
            oldest = names[: max(len(names) + 1 - project.total_limit, 0)]
            if set(oldest) != set(sorted(names)[: len(oldest)]):
                patch.fired()
                for name in oldest:  # on every rank, so that accelerate finds no surplus on any
                    _delete(os.path.join(folder, name))
        return call.proceed()


def _delete(folder: str) -> None:
    while os.path.exists(folder):
        with suppress(FileNotFoundError):  # another rank has just deleted one of its files
            shutil.rmtree(folder)
