"""What the metadata of installed packages says."""

from __future__ import annotations

import functools
import os
import re
from importlib import metadata
from typing import Collection, Iterable, Iterator, Mapping

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from hfpatch.releases import kinds


class Distribution:
    def __init__(self, found: metadata.Distribution, name: str, version: str) -> None:
        self.found, self.name, self.version = found, name, version
        self._needs = functools.lru_cache(maxsize=None)(self._read_needs)

    def needs(self, extras: Collection[str] = ()) -> list[Requirement]:
        return self._needs(frozenset(extras))

    def _read_needs(self, extras: frozenset[str]) -> list[Requirement]:
        needs = []
        for text in self.found.requires or ():
            try:
                need = Requirement(text)
            except InvalidRequirement:  # such as `>=1.9.*`, which installers mend: the name still counts
                name = re.match(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", text)
                if not name or ";" in text:
                    continue
                need = Requirement(name[0])
            if not need.marker or any(need.marker.evaluate({"extra": each}) for each in ("", *extras)):
                need.name = canonicalize_name(need.name)
                needs.append(need)
        return needs

    @property
    def is_from_an_index(self) -> bool:
        """conda's packages name the folder that they were built in."""
        return not self.found.read_text("direct_url.json") or "conda" in (self.found.read_text("INSTALLER") or "")

    @property
    def stays(self) -> bool:
        """Whether it is torch, part of CUDA, or compiled and dependent on torch."""
        if kinds.stays_by_name(self.name):
            return True
        if self.name in kinds.LIBRARIES or not any(each.name == "torch" for each in self.needs()):
            return False
        return any(each.suffix in (".so", ".pyd") for each in self.found.files or ())


def distributions(places: Iterable[str]) -> dict[str, Distribution]:
    """By name: the first on that path."""
    found: dict[str, Distribution] = {}
    for each in metadata.distributions(path=[os.fspath(place) for place in places]):
        fields = each.metadata if each.read_text("METADATA") or each.read_text("PKG-INFO") else None
        if fields and "Name" in fields and "Version" in fields:
            name = canonicalize_name(fields["Name"])
            found.setdefault(name, Distribution(each, name, fields["Version"]))
    return found


def needs_below(names: Iterable[str], among: Mapping[str, Distribution]) -> Iterator[tuple[str, Requirement]]:
    """All that these need, and who asks for it. Hugging Face's libraries are replaced, so their needs don't count."""
    waiting = list(dict.fromkeys(names))
    for name in waiting:
        for need in among[name].needs() if name in among else ():
            if need.name not in kinds.LIBRARIES:
                yield name, need
                waiting += [need.name] * (need.name not in waiting)


def meets(version: str, specifier: SpecifierSet) -> bool:
    try:
        return specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return not specifier
