"""The project's pins, as lines for uv. Its own folders are kept from uv, which would run their setup.py."""

from __future__ import annotations

import datetime
import os
import re
import shlex
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from hfpatch.project import resolve
from hfpatch.project.locking.history import History
from hfpatch.project.locking.providers import distributions
from hfpatch.project.locking.uv import Package, Request, Uv, progress
from hfpatch.project.model import Pin, Reading, name_of
from hfpatch.project.user_text import InputError, excerpt
from hfpatch.project.user_text import some as some

_GIT = re.compile(r"git\+(?P<address>\w+://[^/]*/[^@#]*)(?:@(?P<revision>[^#]+))?(?P<rest>#.*)?")
_REMOTE = re.compile(r"(\w+\+)?(https?|ssh|git)://|git@|\$")
_BUILT_BY_CONDA = re.compile(r"_\d+/work\b")
_UPSTREAM = re.compile(r"\w+://(?:git@)?github\.com/huggingface/([\w-]+?)(?:\.git)?/?", re.IGNORECASE)


class Wanted:
    def __init__(self, reading: Reading, resolver: Uv, python: str, notes: list[str]) -> None:
        self._notes, self._resolver = notes, resolver
        self.pins: list[Pin] = []
        self.folders: list[Pin] = []
        self.archives: list[Pin] = []  # local ones that do not say which package they hold
        self.absent: dict[str, Pin] = {}  # they come from a place that pip cannot reach from here
        self.private: set[str] = set()  # the usual index has none of these names, or a stranger's
        self.undated: list[str] = []
        self.of_today: list[str] = []
        of_conda = []
        for pin in (each for each in (*reading.pins, *reading.unnamed) if each.name != "pip"):
            if pin.path and pin.name and not os.path.exists(pin.path) and _BUILT_BY_CONDA.search(pin.path):
                notes.append(f"{pin.where} gives no version of {pin.name}, only a path that is not here.")
                pin = pin._replace(source="", location="", conda=True)
            # On PyPI, a conda package's name may be a stranger's.
            if pin.conda and (pin.indexes or pin.name not in distributions()):
                of_conda.append(pin.name)
                self.absent.update({pin.name: pin} if pin.indexes else {})
            elif pin.command.alone and pin.name and not pin.location:  # no requirements file can say that
                notes.append(f"As {pin.where} does, run afterwards: pip install --no-deps {shlex.quote(line(pin))}")
            elif not pin.path:
                self.pins.append(pin)
            elif resolve.holds(pin, python):
                self._add_local(pin, reading)
        if of_conda:
            notes.append(f"Left to conda: {some(of_conda)}.")
        placed = {each.name for each in (*self.folders, *self.pins) if each.location}
        self.absent.update((it.name, it) for it in reading.origins if it.location and it.name not in placed)
        for name in sorted(reading.members - {each.name for each in reading.origins}):
            raise InputError(reading.files[0], f"{name} is to come from a workspace, and no member has that name")
        resolver.never_built.update(it.name for it in self.pins if it.name and self._is_on_this_machine(it))
        self.archives += [each for each in self.pins if not each.name and self._is_on_this_machine(each)]
        self.pins = [each for each in self.pins if each not in self.archives]

    def _add_local(self, pin: Pin, reading: Reading) -> None:
        if os.path.isdir(pin.path):
            folder = os.path.realpath(pin.path)
            name = reading.projects.get(folder) or pin.name or name_of(os.path.basename(folder))
            self.folders.append(pin._replace(name=name if re.fullmatch(r"[a-z0-9][a-z0-9-]*(?<!-)", name) else ""))
        elif os.path.exists(pin.path):
            self.pins.append(pin._replace(location=Path(pin.path).resolve().as_uri()))
        elif pin.name and (pin.location.startswith("file://") or reading.complete):  # as pip freeze writes it
            self._notes.append(f"Left out {pin.name}: {pin.where} takes it from a path that is not here.")
            self.absent[pin.name] = pin
        else:
            raise InputError(pin.where, f"{excerpt(pin.location)} does not exist")

    def _is_on_this_machine(self, pin: Pin) -> bool:
        url = self._resolver.settings.secrets.expanded(pin.location)
        return bool(url) and not _REMOTE.match(url) and not url.endswith(".whl")

    @property
    def excluded(self) -> tuple[str, ...]:
        return (*(each.name for each in self.folders if each.name), *self.absent)

    def on(self, python: str) -> list[Pin]:
        excluded = self.excluded
        pins = resolve.pins_on(Reading(pins=[it for it in self.pins if it.name and it.name not in excluded]), python)
        return pins + [pin for pin in self.pins if not pin.name and resolve.holds(pin, python)]

    def request(self, python: str, day: datetime.date | None) -> Request:
        pins = self.on(python)
        return Request(
            python,
            day,
            requirements=tuple(line(pin) for pin in pins if not pin.constraint),
            constraints=tuple(line(pin._replace(extras=frozenset())) for pin in pins if pin.constraint),
            overrides=tuple(line(pin) for pin in pins if pin.override),
            excluded=self.excluded,
            of_today=tuple(self.of_today),
            undated=tuple(self.undated),
        )

    def drop(self, name: str) -> None:
        self.pins = [pin for pin in self.pins if pin.name != name]

    def take_from_index(self, name: str, offered: Package, is_public: bool) -> None:
        self.private.update([name] * (not is_public))
        self.undated += [name] * (not offered.day)
        # An override would undo the binding, and uv refuses a source archive of an index that it may not build.
        is_local_archive = offered.needs_building and offered.url.startswith("file:")
        overrides = [pin for pin in self.pins if pin.name == name and pin.override]
        if overrides and not offered.url:
            raise InputError(overrides[0].where, f"its own index cannot give {overrides[0]}")
        if offered.url and (is_local_archive or overrides):
            self.pins.append(Pin(name, SpecifierSet(), "", location=offered.url))
            self.pins = [it._replace(location=offered.url) if it.name == name else it for it in self.pins]
            self._resolver.never_built.update([name] * is_local_archive)

    def settle_branches(self, day: datetime.date, history: History) -> None:
        """A branch has moved on since the project's day."""
        self.pins = [self._as_of(day, pin, history) for pin in self.pins]
        self.archives = [self._as_of(day, pin, history) for pin in self.archives]

    def _as_of(self, day: datetime.date, pin: Pin, history: History) -> Pin:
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
        commit = history.commit_on(day, parts["address"], branch, pin.where)
        if not commit:
            return pin
        self._notes.append(f"{pin.source} is taken at its commit of {day}.")
        return pin._replace(location=f"git+{parts['address']}@{commit}{parts['rest'] or ''}")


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


def _release_after(day: datetime.date, name: str) -> str:
    """The first that was cut from the main branch: a patch release is not."""
    releases = [(it, release) for it, release in load_releases().get(name, {}).items() if not release.yanked]
    series = max((Version(it).release[:2] for it, release in releases if release.day < str(day)), default=())
    return next((it for it, _ in releases if Version(it).release[:2] > series), "")
