"""Where the sets are kept, and which one answers a request. A set gets its name last, and never changes."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from typing import Any, Iterable, Sequence

import hfpatch
from hfpatch.releases import UseError, entering

VARIABLE = "HFPATCH_CACHE"
RECORD = "set.json"
UNFINISHED = "unfinished-"
# The files in which the libraries note their release, as they save a model.
SAVED_BY = {
    "config.json": ("transformers", "transformers_version"),
    "adapter_config.json": ("peft", "peft_version"),
    "model_index.json": ("diffusers", "_diffusers_version"),
}


def root() -> str:
    usual = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.join("~", ".cache")
    path = os.path.abspath(os.path.expanduser(os.environ.get(VARIABLE) or os.path.join(usual, "hfpatch")))
    if os.pathsep in path:
        raise UseError(f"the cache cannot be in {path}, since PATH cannot hold a {os.pathsep!r}. Set {VARIABLE}")
    return path


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def request_of(what: Sequence[str]) -> str:
    return digest([os.path.realpath(each) if os.path.exists(each) else each for each in what])


def places() -> list[str]:
    """The part of sys.path that is the environment, whatever the script and the current folder."""
    script = os.path.dirname(sys.argv[0]) if sys.argv and os.path.isfile(sys.argv[0]) else ""
    own = {os.path.realpath(each) for each in (os.curdir, script, entering.BOOTSTRAP, *entering.added)}
    found = list(dict.fromkeys(os.path.realpath(each) for each in sys.path if isinstance(each, str)))
    found = [each for each in found if each not in own or each.endswith("-packages")]
    # setuptools and Ray add folders of their own as they are imported.
    sites = tuple(each + os.sep for each in found if each.endswith("-packages"))
    return [
        each for each in found if not entering.is_mark(each) and not (each.startswith(sites) and _is_vendored(each))
    ]


def _is_vendored(place: str) -> bool:
    return os.path.basename(place) in ("_vendor", "thirdparty_files")


def shelf(request: str, environment: Iterable[str]) -> str:
    """The folder for one request in one environment. It has a set for each state of the request's files."""
    listings = (os.listdir(each) for each in environment if os.path.isdir(each) and os.access(each, os.R_OK))
    found = (name for names in listings for name in sorted(names) if name.endswith((".dist-info", ".egg-info")))
    installed = [name for name in found if name.count("-") > 1]  # one without a version lies in a source tree
    machine = os.uname().machine if hasattr(os, "uname") else ""
    python = entering.environment(), sys.implementation.cache_tag, sys.platform, machine
    return os.path.join(root(), digest(hfpatch.__version__, request, python, installed))


def state_of(files: Iterable[str]) -> dict[str, str]:
    return {file: _content(file) for file in files}


def _content(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as opened:
        content = opened.read()
    if os.path.basename(file) in SAVED_BY:  # a job may save its model over the one that it has loaded
        content = b" ".join(re.findall(rb'_version": *"([\d.]*\d)', content))
    return hashlib.sha256(content).hexdigest()


def find(folder: str) -> str | None:
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        found = os.path.join(folder, name)
        if not name.startswith(UNFINISHED) and is_whole(found):
            files = record(found)["files"]
            if state_of(files) == files:
                return found
    return None


def is_whole(folder: str) -> bool:
    """Clusters purge unread files. Without its `__init__.py`, a package would give way to the installed one."""
    if not os.path.isfile(os.path.join(folder, RECORD)):
        return False
    return all(os.path.isfile(os.path.join(folder, each)) for each in record(folder).get("entrances", ()))


def record(folder: str) -> dict[str, Any]:
    with open(os.path.join(folder, RECORD), encoding="utf-8") as file:
        try:
            return json.load(file)
        except ValueError:
            raise UseError(f"{file.name} is damaged. Delete its folder, and it is made again") from None
