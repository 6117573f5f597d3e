"""Where the tables of uv, Poetry, PDM, Rye, pipenv and pixi say that packages come from."""

from __future__ import annotations

import fnmatch
import re
from typing import Any

from hfpatch.project import model
from hfpatch.project.formats.tables import get
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, PRE, Index, Places, Reading

_PYPI = "https://pypi.org/simple"


def uv(settings: Any, places: Places, reading: Reading) -> None:
    """A uv.toml, or [tool.uv]."""
    for entry in get(settings, "index", list, places, dict):
        option = LINKS if entry.get("format") == "flat" else MAIN if entry.get("default") else EXTRA
        _add(option, entry, places, reading, shared=not entry.get("explicit"))
    settings = {**settings, **get(settings, "pip", dict, places)}
    _options(settings, "extra-index-url", places, reading)
    # uv takes a package from the first index that has it, unless it is told otherwise.
    is_set = "index-strategy" in settings or any(each.option == EXTRA for each in reading.index_options)
    reading.first_index |= is_set and settings.get("index-strategy", "first-index") == "first-index"
    reading.index_options += [Index(PRE)] * (settings.get("prerelease") == "allow")
    reading.index_options += [
        Index("--trusted-host", each) for each in get(settings, "allow-insecure-host", list, places, str)
    ]


def pixi(manifest: Any, places: Places, reading: Reading) -> None:
    for path in ("pypi-options", "project.pypi-options", "workspace.pypi-options"):
        if options := get(manifest, path, dict, places):
            _options(options, "extra-index-urls", places, reading)
            reading.first_index |= options.get("index-strategy", "first-index") == "first-index"


def poetry(document: Any, places: Places, reading: Reading) -> None:
    entries = get(document, "tool.poetry.source", list, places, dict)
    # A primary source takes the place of PyPI. One without a priority is older, and stands beside it.
    primary = [it for it in entries if it.get("priority") in ("primary", "default") or it.get("default")]
    for entry in entries:
        is_main = entry in primary[-1:] and all("url" in each for each in entries)
        _add(MAIN if is_main else EXTRA, entry, places, reading, shared=entry.get("priority") != "explicit")


def pdm(document: Any, places: Places, reading: Reading) -> None:
    for path in ("tool.pdm.source", "tool.rye.sources"):
        for entry in get(document, path, list, places, dict):
            is_main = entry.get("name") in ("pypi", "default")
            option = LINKS if entry.get("type") in ("find_links", "find-links") else MAIN if is_main else EXTRA
            index = _add(option, entry, places, reading)
            for pattern in get(entry, "include_packages", list, places, str):
                names = fnmatch.filter({each.name for each in reading.pins} | reading.optional, model.name_of(pattern))
                reading.origins += [model.from_index(name, index, places.of(pattern)) for name in names]


def pipenv(entries: list[dict[str, Any]], places: Places, reading: Reading) -> None:
    for at, entry in enumerate(entries):
        url = re.sub(r"\$(\w+)", r"${\1}", get(entry, "url", str, places))
        _add(EXTRA if at else MAIN, {**entry, "url": url}, places, reading)


def _options(table: Any, extra_key: str, places: Places, reading: Reading) -> None:
    urls = [(MAIN, get(table, "index-url", str, places))]
    urls += [(EXTRA, each) for each in get(table, extra_key, list, places, str)]
    for each in get(table, "find-links", list, places, (str, dict)):
        urls.append((LINKS, each if isinstance(each, str) else each.get("url") or each.get("path")))
    for option, url in urls:
        if url:
            _add(option, {"url": url}, places, reading)
    reading.index_options += [Index(NO_INDEX)] * bool(table.get("no-index"))


def _add(option: str, entry: dict[str, Any], places: Places, reading: Reading, shared: bool = True) -> Index:
    name, url = get(entry, "name", str, places), get(entry, "url", str, places)
    index = model.index(option, url or _PYPI, places.file)._replace(name=name)
    reading.named_indexes.setdefault(name.lower(), index)
    if shared and not (index.is_pypi and option == MAIN):  # the user's own mirror of it goes on holding
        reading.index_options.append(index)
    return index
