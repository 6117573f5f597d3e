"""wandb does its work in a second Python process, which needs the same patches."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from hfpatch.patching.handle import Patch

_WITH_HFPATCH = ["-c", "import hfpatch, runpy; runpy.run_module('wandb', run_name='__main__', alter_sys=True)"]


class _Popen(subprocess.Popen):  # type: ignore[type-arg]
    def __init__(self, command: list[str], **options: Any) -> None:
        if command[:3] == [sys.executable, "-m", "wandb"]:
            command = [sys.executable, *_WITH_HFPATCH, *command[3:]]
        super().__init__(command, **options)


def patch_the_service(patch: Patch) -> None:
    patch.replace("subprocess:Popen", _Popen, only_for="wandb.sdk.service.service")
