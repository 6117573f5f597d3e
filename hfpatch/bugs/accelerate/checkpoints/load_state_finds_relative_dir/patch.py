"""load_state() joins the newest checkpoint's path onto its folder again, which only an absolute path survives."""

import os
from typing import Any

from hfpatch.bugs.accelerate.checkpoints._folders import oldest_first
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.load_state")
    def load_state(call: Call) -> Any:
        project = call.self.project_configuration
        finds_its_own = (
            call.input_dir is None and project.automatic_checkpoint_naming and project.project_dir is not None
        )
        if not finds_its_own or os.path.isabs(project.project_dir):
            return call.proceed()
        folder = os.path.abspath(os.path.join(project.project_dir, "checkpoints"))
        names = [name for name in oldest_first(folder) if name.startswith("checkpoint_")]
        if not names:
            return call.proceed()
        patch.fired()
        return call.proceed(input_dir=os.path.join(folder, names[-1]))
