"""Runs uv, git and pip so that they start nothing that lies in the project."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

_HOLDS_A_PATH = re.compile(r"(UV|PIP|SSL|GIT)_\w*(FILE|DIR|CERT|LINKS|CONSTRAINT|OVERRIDE)|NETRC")
_NOT_PASSED_ON = ("GIT_DIR", "GIT_WORK_TREE", "PYTHONPATH", "VIRTUAL_ENV", "PWD", "PROJECT_ROOT")


class Programs:
    def __init__(self, scratch: str, projects: Sequence[str]) -> None:
        self.scratch = scratch
        home = Path(os.path.expanduser("~")).resolve()
        folders = {Path(each).resolve() for each in projects} - {home, *home.parents}
        self.variables = {
            name: os.path.abspath(value) if _HOLDS_A_PATH.fullmatch(name) and os.path.exists(value) else value
            for name, value in os.environ.items()
            if name not in _NOT_PASSED_ON
        }
        self.variables["PATH"] = os.pathsep.join(
            each
            for each in os.get_exec_path()
            if os.path.isabs(each) and {Path(each).resolve(), *Path(each).resolve().parents}.isdisjoint(folders)
        )

    def run(
        self, command: Sequence[str], changes: Mapping[str, str | None], text: str = "", folder: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """A variable that `changes` gives None is unset."""
        variables = {name: value for name, value in {**self.variables, **changes}.items() if value is not None}
        try:
            return subprocess.run(
                command,
                input=text,
                env=variables,
                cwd=folder or self.scratch,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            reason = f"{os.path.basename(command[0])} cannot be run: {error.strerror or error}"
            return subprocess.CompletedProcess(command, 1, "", reason)
