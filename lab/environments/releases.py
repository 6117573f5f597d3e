"""Looks releases up in hfpatch/catalog/releases.json, and brings that file up to date."""

from __future__ import annotations

import email
import functools
import io
import json
import re
import tarfile
import urllib.request
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from hfpatch.catalog.matrix import Library, load_matrix
from hfpatch.catalog.releases import RELEASES_FILE, Release, load_releases
from hfpatch.catalog.versions import Range

ANY = Range()
_PYTHONS = [f"3.{minor}" for minor in range(8, 16)]


def tracked() -> dict[str, Version]:
    """Every distribution that the matrix names, with its oldest release that is worth knowing."""
    matrix = load_matrix()
    rows = {name: matrix.libraries.get(name, Library()) for name in (*matrix.libraries, *matrix.judged)}
    return {name: Version(row.known_from or row.oldest or "0") for name, row in rows.items()}


@functools.lru_cache(maxsize=None)
def dates() -> dict[str, dict[str, str]]:
    """Package -> release -> the day it came out, oldest release first."""
    return {name: {version: each.day for version, each in known.items()} for name, known in load_releases().items()}


@functools.lru_cache(maxsize=None)
def within(package: str, span: Range = ANY) -> list[str]:
    oldest = load_matrix().oldest.get(package, Version("0"))
    return [release for release in dates()[package] if Version(release) >= oldest and span.holds(Version(release))]


def contemporary(package: str, day: str, span: Range = ANY) -> str:
    """The newest release in `span` that was out on `day`, or else the first."""
    releases = within(package, span)
    return next((release for release in reversed(releases) if dates()[package][release] <= day), releases[0])


def refresh() -> list[str]:
    """Ask PyPI, rewrite the list, and return the releases that are new in it."""
    known = load_releases()
    # What a release asks of a package that was not tracked then is not in the list.
    still_whole = known if tracked().keys() <= known.keys() else {}
    published = {package: _published(package, still_whole.get(package, {})) for package in tracked()}
    sections = [
        f'"{package}": {{\n' + ",\n".join(f' "{name}": {json.dumps(row)}' for name, row in rows.items()) + "\n}"
        for package, rows in published.items()
    ]
    Path(RELEASES_FILE).write_text("{\n" + ",\n".join(sections) + "\n}\n")
    for cached in (load_releases, dates, within):
        cached.cache_clear()
    return [f"{name} {each}" for name in tracked() for each in published[name] if each not in known.get(name, ())]


def files(package: str) -> list[dict[str, Any]]:
    """The package's files on PyPI."""
    request = urllib.request.Request(
        f"https://pypi.org/simple/{package}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=120) as response:
        return json.load(response)["files"]


def _published(package: str, known: dict[str, Release]) -> dict[str, Release]:
    wheels, sources = defaultdict(list), {}
    for file in files(package):
        match = re.fullmatch(r"[\w-]+?-([\d.]*\d)(-.*\.whl|\.tar\.gz)", file["filename"])
        if match and Version(match[1]) >= tracked()[package]:
            if match[2] == ".tar.gz":
                sources[match[1]] = [file]
            else:
                wheels[match[1]].append(file)
    # Of a library that is patched, a source archive will do: none of them needs a compiler to be installed.
    archives = {**sources, **wheels} if package in load_matrix().patched else wheels

    def describe(version: str) -> Release:
        smallest = min(archives[version], key=lambda file: file["size"])
        if version in known:
            requires, accepts = known[version].requires, known[version].accepts
        elif load_matrix().libraries.get(package, Library(leaf=True)).leaf:
            requires, accepts = {}, {}
        else:
            requires, accepts = _requirements(smallest)
        pattern = r"-cp3(\d+)-cp|-(abi3|none)-.*(linux|any)"
        minors = {tag[1] for file in archives[version] if (tag := re.search(pattern, file["filename"]))}
        return Release(
            day=min(file["upload-time"][:10] for file in archives[version]),
            python=smallest.get("requires-python") or "",
            wheels=[] if None in minors else [f"3.{minor}" for minor in sorted(minors, key=int)],
            requires=requires,
            accepts=accepts,
            yanked=bool(smallest["yanked"]),  # kept, since a pin still installs it
        )

    versions = sorted(archives, key=Version)
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(versions, pool.map(describe, versions)))


class _Remote(io.RawIOBase):
    """A file of which only the parts that are read are downloaded."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        span = f"bytes={self._position}-{min(self._position + len(buffer), self._size) - 1}"
        with urllib.request.urlopen(urllib.request.Request(self._url, headers={"Range": span}), timeout=120) as answer:
            data = answer.read()
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _declared(file: dict[str, Any]) -> list[str]:
    remote = io.BufferedReader(_Remote(file["url"], file["size"]), 2**18)
    if file["filename"].endswith(".whl"):
        with zipfile.ZipFile(remote) as wheel:
            [name] = [each for each in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", each)]
            return email.message_from_bytes(wheel.read(name)).get_all("Requires-Dist", [])
    with tarfile.open(fileobj=remote, mode="r|gz") as archive:
        listing = next(archive.extractfile(each) for each in archive if each.name.endswith(".egg-info/requires.txt"))
        assert listing
        return listing.read().decode().partition("\n[")[0].split()


def _requirements(file: dict[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    declared = [each for each in map(Requirement, _declared(file)) if canonicalize_name(each.name) in tracked()]
    pythons = [each for each in _PYTHONS if f"{each}.99" in SpecifierSet(file.get("requires-python") or "")]
    oldest, *others = (_asked_on(python, declared) for python in pythons)
    # Where it depends on the Python: the lowest floor, and the limits that all have.
    requires = {
        name: ",".join(sorted(it for it in limits if it[0] == ">" or all(it in each.get(name, ()) for each in others)))
        for name, limits in oldest.items()
    }
    optional = (each for each in declared if each.marker and not each.marker.evaluate({"extra": ""}))
    with_torch = (each for each in optional if each.marker and each.marker.evaluate({"extra": "torch"}))
    return requires, {canonicalize_name(each.name): str(each.specifier) for each in with_torch}


def _asked_on(python: str, declared: list[Requirement]) -> dict[str, set[str]]:
    setting = {"extra": "", "python_version": python, "python_full_version": f"{python}.99"}
    found: dict[str, set[str]] = {}
    for each in declared:
        if each.marker is None or each.marker.evaluate(setting):
            found.setdefault(canonicalize_name(each.name), set()).update(map(str, each.specifier))
    return found
