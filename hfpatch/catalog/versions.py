"""Ranges of releases, and the release that is in use."""

from __future__ import annotations

import functools
import re
import sys
from importlib.machinery import PathFinder
from typing import Dict, NamedTuple, Optional

from packaging.version import Version

from hfpatch.catalog.index import MODULES

parsed = functools.lru_cache(maxsize=None)(Version)


def final(version: Version) -> Version:
    """The release that a build such as 4.30.0.dev0 leads to."""
    return parsed(version.base_version) if version.is_prerelease else version


class Range(NamedTuple):
    """From the first affected release up to, but without, the first fixed one."""

    # As numbers, which the index holds ready: parsing hundreds of bounds would cost a job milliseconds.
    start: tuple[int, ...] = ()
    end: tuple[int, ...] = ()
    absent: bool = False  # it holds no release: the bug needs the distribution not to be installed

    @classmethod
    @functools.lru_cache(maxsize=None)
    def parse(cls, text: str) -> Range:
        if text == "absent":
            return cls(absent=True)
        bounds: dict[str, tuple[int, ...]] = {}
        for part in [] if text == "*" else text.split(","):
            match = re.fullmatch(r"\s*(>=|<)\s*(\d+(?:\.\d+)*)\s*", part)
            if not match or match[1] in bounds:
                raise ValueError(
                    f"{text!r} is not a range: write '*', 'absent', '>=FIRST', '<FIXED' or '>=FIRST,<FIXED'"
                )
            bounds[match[1]] = tuple(map(int, match[2].split(".")))
        span = cls(bounds.get(">=", ()), bounds.get("<", ()))
        if span.first and not span.holds(span.first):
            raise ValueError(f"the range {text!r} holds no release")
        return span

    @property
    def first(self) -> Version | None:
        return parsed(".".join(map(str, self.start))) if self.start else None

    @property
    def fixed(self) -> Version | None:
        return parsed(".".join(map(str, self.end))) if self.end else None

    def holds(self, version: Version) -> bool:
        # 4.30.0.dev0 may lie on either side of a change in 4.30.0, so it is inside at both ends.
        # A SpecifierSet puts it outside at both.
        numbers = (*version.release, 0, 0, 0)  # so that 2.1 is not below 2.1.0
        if self.absent or numbers < self.start:
            return False
        return not self.end or numbers < self.end or (version.is_prerelease and version < self.fixed)  # type: ignore[operator]

    def __str__(self) -> str:
        bounds = [f"{sign}{bound}" for sign, bound in ((">=", self.first), ("<", self.fixed)) if bound is not None]
        return ",".join(bounds) or ("(not installed)" if self.absent else "(any release)")


class InUse(Dict[str, Optional[str]]):
    """Looks a package up when a range first asks for it: reading metadata is slow."""

    def get(self, package: str) -> str | None:  # type: ignore[override]
        if package not in self:
            self[package] = version_in_use(package)
        return self[package]


def version_in_use(package: str) -> str | None:
    """The loaded module's own word if there is one, since a copy in a project's tree has no metadata."""
    loaded = getattr(sys.modules.get(_module_of(package)), "__version__", None)
    return _installed_version(package) if loaded is None else str(loaded)


def forget_installed() -> None:
    """After a change to sys.path."""
    _installed_version.cache_clear()


@functools.lru_cache(maxsize=None)
def _module_of(package: str) -> str:
    return next((module for module, library in MODULES.items() if library == package), package.replace("-", "_"))


@functools.lru_cache(maxsize=None)
def _installed_version(package: str) -> str | None:
    from importlib import metadata

    try:
        installed = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return _version_in_source(_module_of(package))
    # Its own parser reads the whole README too, as an email.
    header = re.search(r"^Version: *(\S+)$", (installed.read_text("METADATA") or "").partition("\n\n")[0], re.MULTILINE)
    return header[1] if header else installed.version


def _version_in_source(package: str) -> str | None:
    spec = PathFinder.find_spec(package)
    if spec is None or spec.origin is None or not hasattr(spec.loader, "get_data"):
        return None
    match = re.search(rb"^__version__ = [\"'](.*)[\"']", spec.loader.get_data(spec.origin), re.MULTILINE)  # type: ignore[union-attr]
    return match[1].decode(errors="replace") if match else None
