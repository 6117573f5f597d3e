"""Today's releases, in an environment from which `--use` goes back to older ones."""

from __future__ import annotations

from pathlib import Path

from lab.cache import ROOT
from lab.environments import stacks, venvs

VARIABLES = {"HFPATCH_CACHE": str(ROOT / "releases")}
_NEWEST = stacks.named()["newest"].repinned("datasets", stacks.LATEST)
USUAL = _NEWEST.python  # it has the newest torch of all
# By Python, each with the newest CPU build of torch that conda-forge has for it. A later Python has none.
STACKS = {
    "3.12": _NEWEST._replace(python="3.12", torch="2.13.0"),
    USUAL: _NEWEST,
    "3.14": _NEWEST._replace(python="3.14", torch="2.10.0"),
}


def python(name: str = USUAL, tools: tuple[str, ...] = ()) -> Path:
    return venvs.build(STACKS[name], tools=("uv", "resolvelib", *tools)).python
