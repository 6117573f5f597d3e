"""The project's pins, as lines for uv. Its own folders are kept from uv, which would run their setup.py."""

from __future__ import annotations

import datetime
import os
import re
import tempfile
from pathlib import Path
from typing import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from hfpatch.cli._text import InputError, excerpt
from hfpatch.cli.check import resolve
from hfpatch.cli.check.model import Pin, Reading
from hfpatch.cli.lock import history, known
from hfpatch.cli.lock.uv import Request, progress

_GIT = re.compile(r"git\+(?P<address>\w+://[^/]*/[^@#]*)(?:@(?P<revision>[^#]+))?(?P<rest>#.*)?")
_UPSTREAM = re.compile(r"\w+://(?:git@)?github\.com/huggingface/([\w-]+?)(?:\.git)?/?", re.IGNORECASE)


class Wanted:
    def __init__(self, reading: Reading, notes: list[str]) -> None:
        self._notes = notes
        pins = [pin for pin in (*reading.pins, *reading.unnamed) if pin.name != "pip"]
        self.folders = [pin for pin in pins if pin.path and os.path.isdir(pin.path)]
        # On PyPI, a conda package's name may be a stranger's.
        of_conda = [pin for pin in pins if pin.conda and pin.name not in known.distributions()]
        if of_conda:
            notes.append(f"Left to conda: {some(pin.name for pin in of_conda)}.")
        apart = {*self.folders, *of_conda}
        self.pins = [self._installable(pin) for pin in pins if pin not in apart]
        self.undated: list[str] = []
        self.of_today: list[str] = []

    def on(self, python: str) -> list[Pin]:
        pins = resolve.pins_on(Reading(pins=[pin for pin in self.pins if pin.name]), python)
        return pins + [pin for pin in self.pins if not pin.name and resolve.holds(pin, python)]

    def request(self, python: str, day: datetime.date | None) -> Request:
        pins = self.on(python)
        return Request(
            python,
            day,
            requirements=tuple(line(pin) for pin in pins if not pin.constraint),
            constraints=tuple(line(pin._replace(extras=frozenset())) for pin in pins if pin.constraint),
            overrides=tuple(line(pin) for pin in pins if pin.override),
            excluded=tuple(pin.name for pin in self.folders if pin.name),
            of_today=tuple(self.of_today),
            undated=tuple(self.undated),
        )

    def drop(self, name: str) -> None:
        self.pins = [pin for pin in self.pins if pin.name != name]

    def settle_branches(self, day: datetime.date, scratch: str) -> None:
        """A branch has moved on since the project's day."""
        self.pins = [self._as_of(day, pin, scratch) for pin in self.pins]

    def _as_of(self, day: datetime.date, pin: Pin, scratch: str) -> Pin:
        parts = _GIT.fullmatch(pin.location)
        branch = (parts and parts["revision"]) or ""
        if not parts or re.fullmatch("[0-9a-f]{7,40}", branch):
            return pin
        upstream = _UPSTREAM.fullmatch(parts["address"])
        if upstream and upstream[1].lower() == pin.name and branch in ("", "main", "master"):
            release = _release_after(day, pin.name)
            if release:
                self._notes.append(f"{pin.name} {release} stands for its main branch: it is the next release from it.")
                self.of_today.append(pin.name)
                return pin._replace(specifier=SpecifierSet(f"=={release}"), source="", location="")
        progress(f"reading the history of {pin.source}")
        commit = history.commit_on(day, parts["address"], branch, tempfile.mkdtemp(dir=scratch), pin.where)
        if not commit:
            return pin
        self._notes.append(f"{pin.source} is taken at its commit of {day}.")
        return pin._replace(location=f"git+{parts['address']}@{commit}{parts['rest'] or ''}")

    def _installable(self, pin: Pin) -> Pin:
        if pin.location.startswith("file://") and pin.name and not os.path.exists(pin.path):
            # pip freeze writes that for what conda has installed.
            self._notes.append(f"{pin.where} gives no version of {pin.name}, only a path that is not here.")
            return pin._replace(source="", location="", conda=True)
        if pin.is_local:
            if not os.path.exists(pin.path):
                raise InputError(pin.where, f"{excerpt(pin.location)} does not exist")
            return pin._replace(location=Path(pin.path).resolve().as_uri())
        return pin


def is_exact(pin: Pin) -> bool:
    return bool(pin.name and not pin.location and resolve.exact_versions(pin))


def line(pin: Pin) -> str:
    """One requirement, and never an option or a second line, whatever a TOML file has held."""
    name = pin.name + (f"[{','.join(sorted(pin.extras))}]" if pin.extras else "")
    url = pin.location.replace(" ", "%20")
    text = (f"{name} @ {url}" if name else url) if url else f"{name}{pin.specifier}"
    try:
        is_plain = text.isprintable() and not text.endswith("\\") and text[:1].isalnum()
        if not is_plain or Requirement(f"{name or 'x'}{pin.specifier}").name != (pin.name or "x"):
            raise InvalidRequirement
    except InvalidRequirement:
        raise InputError(pin.where, f"{excerpt(str(pin))!r} is not a requirement") from None
    return text


def some(names: Iterable[str], most: int = 8) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:most]) + f" and {len(listed) - most} more" * (len(listed) > most)


def _release_after(day: datetime.date, name: str) -> str:
    """The first that was cut from the main branch: a patch release is not."""
    releases = [(it, release) for it, release in load_releases().get(name, {}).items() if not release.yanked]
    series = max((Version(it).release[:2] for it, release in releases if release.day < str(day)), default=())
    return next((it for it, _ in releases if Version(it).release[:2] > series), "")
