"""Which releases lack each module, by the files in their wheels."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from hfpatch.catalog.removed import LIBRARIES
from lab import wheels
from lab.cache import CHECKOUT
from lab.environments import releases

FILE = CHECKOUT / "hfpatch" / "catalog" / "modules.json"


def write() -> None:
    FILE.write_text(json.dumps({library: _lacking(library) for library in LIBRARIES}, indent=0) + "\n")


def _lacking(library: str) -> dict[str, str]:
    name = library.replace("_", "-")
    held = {release: _modules_in(library, release) for release in releases.within(name) if release in wheels.urls(name)}
    spans = {module: list(_spans_without(module, held)) for module in set().union(*held.values())}
    rows = defaultdict(list)
    for module in sorted(spans):
        # Python names the first package that is missing, and never what lies in it.
        for span in spans[module]:
            if span not in spans[module.rpartition(".")[0]]:
                rows[span].append(module.partition(".")[2])
    return {span: " ".join(rows[span]) for span in sorted(rows)}


def _modules_in(library: str, release: str) -> set[str]:
    with wheels.opened(library.replace("_", "-"), release) as wheel:
        files = [PurePosixPath(each[:-3]) for each in wheel.namelist() if each.endswith(".py")]
    paths = {path.parts for file in files for path in (file, *file.parents)}
    return {".".join(parts) for parts in paths if parts[:1] == (library,) and parts[-1] != "__init__"}


def _spans_without(module: str, held: dict[str, set[str]]) -> Iterator[str]:
    runs = [(has_it, next(run)) for has_it, run in itertools.groupby(held, lambda release: module in held[release])]
    for position, (has_it, first) in enumerate(runs):
        if not has_it:
            ends = [f"<{release}" for _, release in runs[position + 1 : position + 2]]
            yield ",".join([f">={first}"] * bool(position) + ends)
