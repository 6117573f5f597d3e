"""The releases of the day: what `lock` would give, with the installed libraries, and without torch."""

from __future__ import annotations

import datetime
import glob
import os
import sys
from typing import Iterable, Mapping

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.project import resolve
from hfpatch.project.code import Code
from hfpatch.project.locking import locking, uv
from hfpatch.project.locking.additions import Way, Wish
from hfpatch.project.locking.history import History
from hfpatch.project.locking.search import NO_DATES
from hfpatch.project.locking.uv import Request, Uv
from hfpatch.project.locking.wanted import line
from hfpatch.project.model import Pin, Reading
from hfpatch.project.user_text import InputError, ProjectError
from hfpatch.releases import kinds
from hfpatch.releases.asking import Asked
from hfpatch.releases.installed import Distribution, meets

_MOST_SCRIPTS = 20


class Dating:
    def __init__(self, asked: Asked, installed: Mapping[str, Distribution], resolver: Uv, history: History) -> None:
        self._asked, self._installed, self._resolver, self._history = asked, installed, resolver, history
        self._code = Code(asked.reading.folders, asked.reading.files, asked.reading.scripts)
        self.notes: list[str] = []
        self.given_way: list[Pin] = []  # the project's pins of what stays
        self._days: dict[str, datetime.date] = {}
        staying = [name for name, each in installed.items() if each.stays] + ["hfpatch"]
        for name in (*kinds.BUILT_ON_TORCH, *staying, *(pin.name for pin in asked.reading.pins)):
            if name in staying or kinds.stays_by_name(name):
                self.leave_out(name)
        self._day, self.why = self._own_day()

    def leave_out(self, name: str) -> None:
        here, reading = self._installed.get(name), self._asked.reading
        self._resolver.provided[name] = here.version if here else ""
        for pin in (each for each in reading.pins if each.name == name):
            if pin in self._asked.typed and not (here and meets(here.version, pin.specifier)):
                found = f"{here.version} is installed" if here else "it is not installed"
                raise InputError(pin.where, f"torch and what is built on it are never replaced, and {pin} is: {found}")
            self.given_way += [pin] * (not pin.constraint)
            for version in resolve.exact_versions(pin) if name in load_releases() else ():
                if release := resolve.release_of(name, version):
                    self._days[f"{name} {version}"] = datetime.date.fromisoformat(release.day)
        reading.pins = [pin for pin in reading.pins if pin.name != name]

    def lock(self, also: Iterable[str]) -> locking.Lock:
        """`also` names installed packages that are wanted as of that day too, if they fit."""
        beside = locking.Beside(
            pythons=self._pythons,
            wishes=lambda day: [self._wish(name, day) for name in also],
            of_today=[pin.name for pin in self._asked.typed],
            days=self._days,
        )
        arguments = self._resolver, self._history, self._asked.reading, self._code, self._day, None, ()
        lock = locking.lock(*arguments, beside)
        while late := [each for each in lock.packages if kinds.stays_by_name(each)]:
            for name in late:
                self.leave_out(name)
            self._resolver.forget()
            lock = locking.lock(*arguments, beside)
        if not self._asked.is_project and not any(each.day for each in lock.packages.values()):
            if also or lock.packages:
                raise ProjectError(f"the index has none of the libraries as of {self._day}, and {NO_DATES}")
            raise InputError(str(self._day), "no library of Hugging Face is installed. Name one, as in: transformers")
        for name in kinds.LIBRARIES.keys() & self._installed.keys() & load_releases().keys():
            if name not in (*lock.packages, *lock.request.excluded):
                problem = f"no release of {name} as of {lock.request.day} fits"
                if name == "transformers" and not self._asked.is_project:
                    raise ProjectError(f"{problem}. Name one, as in transformers==4.31.0, to be told why")
                self.notes.append(f"The installed {name} stays, since {problem}.")
        return lock

    def _pythons(self, day: datetime.date) -> list[str]:
        """One that was over a year old by then comes first. On a newer one, uv would go back years for a wheel."""
        settled = min(sys.version_info[1], max(8, (day - datetime.timedelta(days=182)).year - 2012))
        allowed = resolve.allowed_pythons(self._asked.reading) or resolve.allowed_pythons(Reading())
        return sorted(allowed, key=lambda each: (int(each[2:]) > settled, abs(int(each[2:]) - settled)))

    def _wish(self, name: str, day: datetime.date) -> Wish:
        """If there was no such library yet, the first release that hfpatch supports is the nearest."""
        is_named = any(pin.name == name for pin in self._asked.reading.pins)
        limit = (not is_named and kinds.UNLESS_NAMED.get(name)) or kinds.LIBRARIES.get(name, "")
        ways = [Way(requirements=(name + limit,))]
        releases = load_releases().get(name, {})
        known = [each for each in SpecifierSet(limit).filter(releases) if not releases[each].yanked]
        if known and releases[known[0]].day > str(day):
            oldest = load_matrix().oldest.get(name, Version("0"))
            first = next(each for each in known if Version(each) >= oldest)
            ways.append(Way(requirements=(f"{name}=={first}",), of_today=(name,)))
        return Wish(tuple(ways))

    def _own_day(self) -> tuple[datetime.date | None, str]:
        """None leaves it to the project's files."""
        asked, days = self._asked, {}
        for pin in asked.typed if asked.is_dated_by_pins else ():
            if pin.name not in self._resolver.provided:
                days[pin] = self._day_of(pin)
        if asked.day:
            return asked.day, "the day that is given"
        if asked.is_dated_by_pins:
            ours = [pin for pin in days if pin.name in kinds.LIBRARIES and pin.specifier]
            last = max(ours or [each for each in days if each.specifier] or days, key=days.__getitem__, default=None)
            if not last:
                raise InputError(asked.typed[0].where, f"{asked.typed[0]} is installed, and stays. Name a library")
            return days[last], f"the day of {last}"
        folders = [each for each in asked.reading.files if os.path.isdir(each)]  # they have no file of requirements
        scripts = [file for each in folders for file in sorted(glob.glob(os.path.join(glob.escape(each), "*.py")))]
        scripts = scripts or [file for file in self._code.files if folders]
        commit = self._history.last_commit(scripts[:_MOST_SCRIPTS], self.notes)
        if commit and not commit.is_cut_off:
            return min(commit.day, uv.today()), f"the day of the last commit to {commit.file}"
        return None, ""

    def _day_of(self, pin: Pin) -> datetime.date:
        """That of the newest release that meets it, on whichever Python it has a wheel."""
        requests = (Request(python, uv.today(), (line(pin),), alone=True) for python in self._pythons(uv.today()))
        answers = []
        for request in requests:
            answers.append(self._resolver.resolve(request))
            if found := answers[-1].packages.get(pin.name):
                if not found.day:
                    break
                return found.day
        if self._resolver.resolve(request._replace(day=None)).packages:
            raise ProjectError(f"the index gives no upload date for {pin.name}, and {NO_DATES}")
        reason = self._resolver.resolve(request._replace(day=None, python=self._pythons(uv.today())[0])).refusal
        raise InputError(pin.where, f"the index cannot give {pin}: {reason}")
