"""load_state() joins the newest checkpoint's path onto its folder again, which only an absolute path survives."""

from __future__ import annotations

import os
from typing import Any

from accelerate import Accelerator

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.load_state")
    def load_state(original: Original, self: Accelerator, input_dir: str | None = None, **kwargs: Any) -> Any:
        project = self.project_configuration
        finds_its_own = input_dir is None and project.automatic_checkpoint_naming and project.project_dir is not None
        if not finds_its_own or os.path.isabs(project.project_dir):
            return original(self, input_dir, **kwargs)
        patch.fired()
        with swapped(project, "project_dir", os.path.abspath(project.project_dir)):
            return original(self, input_dir, **kwargs)
