"""Finds the releases that this Python can install, and fetches them to read what they need."""

from __future__ import annotations

import os
import sys
import tempfile
from typing import Mapping

from packaging.version import Version

from hfpatch.project.locking import uv
from hfpatch.project.locking.locking import Lock
from hfpatch.project.locking.uv import Package, Request, Uv
from hfpatch.project.locking.wanted import some
from hfpatch.project.secrets import hidden
from hfpatch.releases import installed
from hfpatch.releases.installed import Distribution

_PYTHON = "{}.{}.{}".format(*sys.version_info)


class Fetcher:
    def __init__(self, resolver: Uv, scratch: str) -> None:
        self._resolver, self._scratch = resolver, scratch
        self._fetched: dict[str, Distribution] = {}  # by its line
        self.lock: Lock

    def nearest(self, name: str, version: str, limits: str = "") -> Package | None:
        """The first release from this one on that has a wheel for this Python, or else the last before it."""
        public = Version(version).public
        for span, lowest in ((f"=={version}", False), (f">={public}", True), (f"<{public}", False)):
            request = self._request((f"{name}{span},{limits}".rstrip(","),))._replace(wheels_only=True, lowest=lowest)
            if found := self._resolver.resolve(request).packages.get(name):
                return found
        return None

    def first_without(self, name: str, version: str, lacking: str, limits: str) -> Package | None:
        """The first later release that does without a package."""
        request = self._request((f"{name}>{Version(version).public},{limits}".rstrip(","),))
        request = request._replace(alone=False, wheels_only=True, lowest=True, constraints=(f"{lacking}<0",))
        # Their sources hold only for what is asked for by name.
        own = {*self.lock.guarded, *self._resolver.bound} - {name}
        unbuilt = self._resolver.unbuilt.pop(lacking)  # or uv would overlook that it is asked for
        try:
            return self._resolver.resolve(request._replace(excluded=tuple(sorted(own)))).packages.get(name)
        finally:
            self._resolver.unbuilt[lacking] = unbuilt

    def fetch(self, wanted: Mapping[str, Package]) -> dict[str, Distribution]:
        lines = {name: self._line(name, each) for name, each in wanted.items()}
        new = {name: each for name, each in lines.items() if each not in self._fetched}
        if new:
            uv.progress("fetching " + some(f"{name} {wanted[name].version}".strip() for name in new))
            folder = tempfile.mkdtemp(dir=self._scratch)
            self._resolver.install(self._request(tuple(new.values())), folder)
            found = installed.distributions([folder])
            self._fetched.update((each, found[name]) for name, each in new.items())
        return {name: self._fetched[each] for name, each in lines.items()}

    def install(self, wanted: Mapping[str, Package], folder: str) -> None:
        """Copies, so that the set outlives uv's cache. With bytecode, since a job may not be able to write any."""
        lines = tuple(self._line(name, each) for name, each in wanted.items())
        bytecode = ["--compile-bytecode"] * ("UV_COMPILE_BYTECODE" not in os.environ)
        self._resolver.install(self._request(lines), folder, "--link-mode=copy", *bytecode)

    def _request(self, lines: tuple[str, ...]) -> Request:
        return Request(_PYTHON, uv.today(), lines, undated=self.lock.request.undated, alone=True)

    def _line(self, name: str, package: Package) -> str:
        """What came from a URL comes from there again, as the project wrote it, with its token."""
        if not package.direct:
            return f"{name}=={package.version}"
        request, expanded = self.lock.request, self._resolver.settings.secrets.expanded
        written = [each for each in (*request.overrides, *request.requirements) if "://" in each]
        named = [each for each in written if each.partition(" @ ")[0].partition("[")[0] == name]
        address = hidden(package.direct).partition("#")[0].rpartition("@")[0] or hidden(package.direct)
        alike = [f"{name} @ {it}" for it in written if " @ " not in it and hidden(expanded(it)).startswith(address)]
        return [*named, *(alike if len(alike) == 1 else ()), f"{name} @ {package.direct}"][0]
