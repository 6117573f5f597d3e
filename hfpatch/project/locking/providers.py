"""Reads providers.yaml: which package provides a module."""

from __future__ import annotations

import functools
import pkgutil
from typing import Any

import yaml

from hfpatch.catalog.releases import load_releases
from hfpatch.project.model import name_of


@functools.lru_cache(maxsize=None)
def _document() -> dict[str, Any]:
    return yaml.load(pkgutil.get_data(__package__, "providers.yaml") or b"", yaml.BaseLoader)


@functools.lru_cache(maxsize=None)
def providers() -> dict[str, list[str]]:
    """By module: the packages that hold it. The first is the one to add."""
    plain = {module: [name_of(module)] for module in _document()["named_as_their_package"].split()}
    return {**plain, **{module: names.split() for module, names in _document()["named_otherwise"].items()}}


def providers_of(name: str) -> list[str]:
    """Of a dotted name. The first is the usual one. A package is never guessed: anyone may have registered the name."""
    parts = name.split(".")
    for module in (".".join(parts[:end]) for end in (3, 2, 1)):
        if found := providers().get(module) or _document()["never_added"].get(module, "").split():
            return found
    return []


@functools.lru_cache(maxsize=None)
def distributions() -> frozenset[str]:
    """Those that are the same project under this name in conda and on PyPI."""
    return frozenset(load_releases()).union(*providers().values())
