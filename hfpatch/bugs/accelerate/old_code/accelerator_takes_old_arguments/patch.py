"""Accelerator() has lost fp16, logging_dir and the data-loader options."""

from __future__ import annotations

import inspect
from typing import Any

from accelerate import Accelerator, utils

from hfpatch.bugs.accelerate._loader_options import with_loader_options
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    accepted = inspect.signature(Accelerator.__init__).parameters
    patch.only_if("fp16" not in accepted, "Accelerator() still has the arguments")
    removed = [name for name in ("fp16", "logging_dir") if name not in accepted]
    has_moved_options = "dataloader_config" in accepted and "even_batches" not in accepted

    # Innermost, since another patch has the loader options of an old Trainer.
    # Not added to the signature: code that looks there before it chooses takes the new way, as it does without hfpatch.
    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True, stage=Nesting.INNERMOST)
    def init(call: Call) -> None:
        old = {name: call.get(name) for name in removed if name in call}
        if old:
            patch.fired()
        changes: dict[str, Any] = {"mixed_precision": "fp16"} if old.get("fp16") else {}
        if old.get("logging_dir") is not None:
            project = call.project_config or utils.ProjectConfiguration(project_dir=call.project_dir)
            project.logging_dir = old["logging_dir"]
            changes["project_config"] = project
        if has_moved_options:
            with_loader_options(patch, call.without(*old), **changes)
        else:
            call.without(*old).proceed(**changes)
        if "project_config" in changes:  # some versions put project_dir in its place
            call.self.project_configuration.logging_dir = old["logging_dir"]
