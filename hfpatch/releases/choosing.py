"""Fits the releases of the day to this Python and to what stays installed."""

from __future__ import annotations

import functools
import operator
import sys
from typing import Collection, Iterator, Mapping

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.matrix import load_matrix
from hfpatch.project.locking.locking import Lock
from hfpatch.project.locking.uv import BuildError, Package, Uv
from hfpatch.project.user_text import InputError, ProjectError
from hfpatch.releases import kinds
from hfpatch.releases.asking import Asked
from hfpatch.releases.fetching import Fetcher
from hfpatch.releases.installed import Distribution, meets, needs_below

_PROJECT = "the project"
_THIS_PYTHON = "Python {}.{}".format(*sys.version_info)


class Choice:
    """A package stays as it is installed until something calls for another release of it."""

    def __init__(
        self,
        asked: Asked,
        lock: Lock,
        installed: Mapping[str, Distribution],
        resolver: Uv,
        fetcher: Fetcher,
        also: Collection[str],
    ) -> None:
        self._lock, self._installed, self._resolver, self._fetcher = lock, installed, resolver, fetcher
        self._typed = {pin.name: pin for pin in asked.typed}
        self.taken: dict[str, Package] = {}
        self.fetched: dict[str, Distribution] = {}
        self.moved: dict[str, str] = {}  # those that are not the release of the day, and why
        self.absent: dict[str, str] = {}  # built on torch and not installed, and who needs it
        self.lacking: dict[str, str] = {}  # they cannot be built, and who needs them
        self._tried: set[tuple[str, str]] = set()
        self._floors: dict[str, list[tuple[str, SpecifierSet]]] = {
            name: [(_THIS_PYTHON, SpecifierSet(each))] for name, each in kinds.FLOORS.items()
        }
        for name, (other, floor) in kinds.FLOORS_BESIDE.items():
            self._floors.setdefault(name, []).append((f"a later {other}", SpecifierSet(floor)))
        for asker, need in needs_below(resolver.provided, installed):
            if need.name in installed and meets(installed[need.name].version, need.specifier):
                self._floors.setdefault(need.name, []).append((f"the installed {asker}", need.specifier))

        hosted = {*kinds.OF_HFPATCH, *(need.name for _, need in needs_below(kinds.HOSTS, installed))} - {"numpy"}
        for name, package in lock.packages.items():
            is_own = package.direct or name in resolver.bound
            is_of_the_project = asked.is_project and not (name in hosted and name in installed)
            if is_own or is_of_the_project or name in also or name in self._typed or name in kinds.LIBRARIES:
                self._take(name)
        while self._fetch() or self._meet_needs():
            pass

    @property
    def in_use(self) -> dict[str, Distribution]:
        return {**self._installed, **self.fetched}

    def unmet(self) -> Iterator[tuple[Distribution, Requirement]]:
        """What was met before, or belongs to a new package, and is not met now."""
        in_use = self.in_use
        for asker in in_use.values():
            for need in asker.needs() if asker.name not in self._lock.request.excluded else ():
                was, now = self._installed.get(need.name), in_use.get(need.name)
                is_new = asker.name in self.fetched or not was or meets(was.version, need.specifier)
                is_touched = asker.name in self.fetched or need.name in self.fetched
                if now and is_new and is_touched and not meets(now.version, need.specifier):
                    yield asker, need

    def _take(self, name: str) -> None:
        """The release of the day, or the nearest that can be used here."""
        package = self._lock.packages[name]
        self._tried.add((name, ""))
        is_installed = name in self._installed and self._installed[name].version == package.version
        if package.direct:
            self.taken[name] = package
        elif against := [who for who, it in self._floors.get(name, ()) if not meets(package.version, it)]:
            self._move(name, f"{against[0]} rules out the release of the day")
        elif is_installed or package.needs_building or package.url.partition("#")[0].endswith("py3-none-any.whl"):
            self._set(name, package)
        else:
            found = self._fetcher.nearest(name, package.version, self._limits(name))
            if found and found.version != package.version:
                self._refuse_if_typed(name, found.version, f"it has no wheel for {_THIS_PYTHON}")
                self.moved[name] = f"the release of the day has no wheel for {_THIS_PYTHON}"
            self._set(name, found or package._replace(needs_building=True))

    def _move(self, name: str, why: str) -> None:
        """To the nearest that is allowed, if that satisfies all who ask. Else the installed one is as good."""
        found = self._fetcher.nearest(name, self._lock.packages[name].version, self._limits(name))
        here, asks = self._installed.get(name), [need.specifier for _, need in self._needs() if need.name == name]

        def fits(version: str) -> bool:
            return all(meets(version, each) for each in asks)

        is_usable = here and meets(here.version, SpecifierSet(self._limits(name)))
        if found and (not (here and is_usable) or (fits(found.version) and not fits(here.version))):
            self._set(name, found)
        elif not here:
            raise ProjectError(f"{name} {self._lock.packages[name].version} cannot be used: {why}, and there is none")
        self._refuse_if_typed(name, (self.taken.get(name) or self._installed[name]).version, why)
        self.moved[name] = why

    def _set(self, name: str, package: Package) -> None:
        here = self._installed.get(name)
        if here and here.version == package.version and here.is_from_an_index and name not in self._resolver.bound:
            self.taken.pop(name, None)
        else:
            self.taken[name] = package
            self._drop_floors_of(f"the installed {name}")
        self.fetched.pop(name, None)

    def _drop_floors_of(self, asker: str) -> None:
        """It has been replaced, and what it held back may go with it, as pydantic-core must with pydantic."""
        for name, floors in self._floors.items():
            if any(who == asker for who, _ in floors):
                floors[:] = [each for each in floors if each[0] != asker]
                if self.moved.get(name, "").startswith(f"{asker} "):
                    del self.moved[name]
                    self._tried.discard((name, ""))

    def _limits(self, name: str) -> str:
        return str(functools.reduce(operator.and_, (it for _, it in self._floors.get(name, ())), SpecifierSet()))

    def _refuse_if_typed(self, name: str, version: str, why: str) -> None:
        pin = self._typed.get(name)
        if pin and not meets(version, pin.specifier):
            raise InputError(pin.where, f"{pin} cannot be used: {why}. {name}=={version} could be")

    def _fetch(self) -> bool:
        """Whether there was anything to fetch."""
        new = {name: each for name, each in self.taken.items() if name not in self.fetched}
        for name in [name for name, each in new.items() if each.needs_building]:
            try:
                self._fetcher.fetch({name: new[name]})
            except BuildError as error:
                if new[name].direct or name in self._resolver.bound:
                    raise
                self._resolver.unbuilt[name] = f"{name}=={self.taken.pop(name).version}", str(error)
                del new[name]
        self.fetched.update(self._fetcher.fetch(new))
        return bool(new)

    def _meet_needs(self) -> bool:
        """Whether anything has changed."""
        in_use, before = self.in_use, dict(self.taken)
        self.absent, self.lacking = {}, {}
        for asker, need in list(self._needs()):
            name, now = need.name, in_use.get(need.name)
            is_met = name in self._lock.request.excluded or (now and meets(now.version, need.specifier))
            has_just_changed = any(self.taken.get(each) != before.get(each) for each in (name, asker))
            if name in self._resolver.provided or kinds.stays_by_name(name):
                self.absent.update({} if now or name in self.absent else {name: asker})
            elif is_met or has_just_changed:
                continue
            elif asker in self._installed and asker not in self.taken:
                if name in self.fetched and asker in self._lock.packages and (asker, "") not in self._tried:
                    self._take(asker)  # the installed one does not fit beside a release of the day
            elif name in self._resolver.unbuilt:
                self._get_around(asker, name)
            elif name in self._lock.packages and (name, "") not in self._tried:
                self._take(name)
            elif asker != _PROJECT and (name, str(need.specifier)) not in self._tried:
                self._raise(asker, need, now)
        return self.taken != before

    def _get_around(self, asker: str, name: str) -> None:
        """A package that cannot be built: by its nearest wheel, or by the first release of `asker` without it."""
        pin, error = self._resolver.unbuilt.pop(name)
        found = self._fetcher.nearest(name, pin.partition("==")[2], self._limits(name))
        why = f"cannot be built on {_THIS_PYTHON}"
        if found:
            self._refuse_if_typed(name, found.version, f"it {why}")
            self._tried.add((name, ""))
            self._set(name, found)
            self.moved[name] = f"the release of the day {why}"
            return
        self._resolver.unbuilt[name] = pin, error
        if name in self._typed or name in kinds.LIBRARIES:
            raise ProjectError(f"{pin} has no wheel, and {why}: {error}")
        package = self.taken.get(asker)
        is_fixed = asker in kinds.LIBRARIES or asker in self._typed or asker in self._resolver.bound
        if package and not (package.direct or is_fixed):
            found = self._fetcher.first_without(asker, package.version, name, self._limits(asker))
        if found:
            self._set(asker, found)
            self.moved[asker] = f"the release of the day needs {name}, which {why}"
        else:
            self.lacking.setdefault(name, asker)

    def _raise(self, asker: str, need: Requirement, now: Distribution | None) -> None:
        """For a package that has moved, or that needs more on this Python. The libraries keep to their day."""
        name = need.name
        self._tried.add((name, str(need.specifier)))
        is_fixed = name in kinds.LIBRARIES or name in self._typed or name in self._lock.overridden
        if now and (is_fixed or (name in self.taken and self.taken[name].direct)):
            return
        if name not in self._lock.packages and (
            need.url or name in self._lock.guarded or asker in self._resolver.bound
        ):
            raise ProjectError(f"{asker} needs {name} on {_THIS_PYTHON}. Add it to the project's requirements")
        limits = str(need.specifier & self._limits(name))
        is_of_the_day = now and name in self._lock.packages
        found = self._fetcher.nearest(name, now.version if now and is_of_the_day else "9999", limits)
        if found and not (now and is_of_the_day and Version(found.version) < Version(now.version)):
            self._set(name, found)
            self.moved.update({name: f"{asker} needs a later release"} if is_of_the_day else {})
        elif not now:
            raise ProjectError(f"{asker} needs {name}{need.specifier}, which has no wheel for {_THIS_PYTHON}")

    def _needs(self) -> Iterator[tuple[str, Requirement]]:
        """All that is asked for, from the project down, and by whom."""
        request, in_use = self._lock.request, self.in_use
        lines = [each for each in request.requirements if "://" not in each.partition(" @ ")[0]]
        waiting = [(_PROJECT, _named(each)) for each in (*lines, *self.taken)]
        limits = [*request.constraints, *self._advised()]
        seen = set()
        for asker, need in waiting:
            yield asker, need
            key = need.name, frozenset(need.extras)
            is_known = need.name in in_use and (need.name in self.fetched or need.name not in self.taken)
            if key not in seen and is_known and need.name not in (*self._resolver.provided, *request.excluded):
                seen.add(key)
                waiting += [(need.name, each) for each in in_use[need.name].needs(need.extras)]
        names = {need.name for _, need in waiting}
        yield from ((_PROJECT, need) for need in map(_named, limits) if need.name in names)

    def _advised(self) -> Iterator[str]:
        """The pins against faults that only this mix of old and installed releases has."""
        before, now = ({name: it.version for name, it in each.items()} for each in (self._installed, self.in_use))
        for entry in load_matrix().advisories:
            has, had = (gate.affected(entry, each, {}, explain=False).state == "waiting" for each in (now, before))
            yield from entry.pin.split() if has and not had else ()


def _named(line: str) -> Requirement:
    need = Requirement(line.partition(" @ ")[0])
    need.name = canonicalize_name(need.name)
    return need
