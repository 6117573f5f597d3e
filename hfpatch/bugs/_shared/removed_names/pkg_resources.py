"""What the old libraries take from setuptools: parts of pkg_resources and, from Python 3.12 on, of distutils."""

from __future__ import annotations

import re
from importlib import metadata
from typing import Any, Iterable, Iterator

from packaging.requirements import Requirement
from packaging.version import parse


class Distribution:
    def __init__(self, found: metadata.Distribution) -> None:
        self.project_name = re.sub("[^A-Za-z0-9.]+", "-", found.metadata["Name"])
        self.key, self.version = self.project_name.lower(), found.version


class _WorkingSet:
    def __iter__(self) -> Iterator[Distribution]:
        """Of two copies, the one that an import would find."""
        first: dict[str, Distribution] = {}
        for each in (Distribution(found) for found in metadata.distributions() if found.metadata.get_all("Name")):
            first.setdefault(each.key, each)
        return iter(first.values())


def get_distribution(name: str) -> Distribution:
    return Distribution(metadata.distribution(name))


def iter_entry_points(group: str, name: str | None = None) -> Iterator[metadata.EntryPoint]:
    points = (point for found in metadata.distributions() for point in found.entry_points)
    return (point for point in points if point.group == group and name in (None, point.name))


def parse_requirements(lines: str | Iterable[str]) -> Iterator[Requirement]:
    texts = (line.partition(" #")[0].strip() for line in (lines.splitlines() if isinstance(lines, str) else lines))
    return map(Requirement, (text for text in texts if text and not text.startswith("#")))


def strtobool(text: str) -> int:
    for value, words in enumerate(("n no f false off 0", "y yes t true on 1")):
        if text.lower() in words.split():
            return value
    raise ValueError(f"invalid truth value {text!r}")


PKG_RESOURCES: dict[str, Any] = {
    "DistributionNotFound": metadata.PackageNotFoundError,
    "get_distribution": get_distribution,
    "iter_entry_points": iter_entry_points,
    "parse_requirements": parse_requirements,
    "parse_version": parse,
    "working_set": _WorkingSet(),
}
