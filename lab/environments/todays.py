"""Today's releases, in an environment from which `--use` goes back to older ones."""

from __future__ import annotations

from pathlib import Path

from lab.cache import ROOT
from lab.environments import stacks, venvs

VARIABLES = {"HFPATCH_CACHE": str(ROOT / "releases")}
_NEWEST = stacks.named()["newest"].repinned("datasets", stacks.LATEST)
STACKS = {"3.12": _NEWEST._replace(python="3.12", torch="2.10.0"), "newest": _NEWEST}


def python(name: str = "3.12", tools: tuple[str, ...] = ()) -> Path:
    return venvs.build(STACKS[name], tools=("uv", "resolvelib", *tools)).python
