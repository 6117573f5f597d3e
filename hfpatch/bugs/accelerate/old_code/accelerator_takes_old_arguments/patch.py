"""Accelerator() has lost fp16, logging_dir and the data-loader options."""

from __future__ import annotations

import dataclasses
import inspect
from typing import Any

from accelerate import Accelerator, utils

from hfpatch.patching.handle import Call, Patch

_LOADER_OPTIONS = ("dispatch_batches", "even_batches", "use_seedable_sampler")


def apply(patch: Patch) -> None:
    accepted = inspect.signature(Accelerator.__init__).parameters
    patch.only_if("fp16" not in accepted, "Accelerator() still has the arguments")
    known = ("fp16", "logging_dir", *(_LOADER_OPTIONS if "dataloader_config" in accepted else ()))
    removed = [name for name in known if name not in accepted]

    # Innermost, since another patch has the loader options of an old Trainer.
    # Not added to the signature: code that looks there before it chooses takes the new way, as it does without hfpatch.
    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True, rank=-1)
    def init(call: Call) -> Any:
        old = {name: call.get(name) for name in removed if name in call}
        is_ignored = "even_batches" in removed and call.split_batches is True
        splits = is_ignored and patch.written_before("accelerate", "1.0.0")
        if not old and not splits:
            return call.proceed()
        patch.fired()
        changes: dict[str, Any] = {"mixed_precision": "fp16"} if old.get("fp16") else {}
        if old.get("logging_dir") is not None:
            project = call.project_config or utils.ProjectConfiguration(project_dir=call.project_dir)
            project.logging_dir = old["logging_dir"]
            changes["project_config"] = project
        options = {name: old[name] for name in _LOADER_OPTIONS if name in old}
        if options or splits:
            if isinstance(call.get("split_batches"), bool):  # still accepted, and ignored
                options["split_batches"] = call.split_batches
            loading = call.dataloader_config or utils.DataLoaderConfiguration()
            changes["dataloader_config"] = dataclasses.replace(loading, **options)
        call.without(*old).proceed(**changes)
        if "project_config" in changes:  # some versions put project_dir in its place
            call.self.project_configuration.logging_dir = old["logging_dir"]
        return None
