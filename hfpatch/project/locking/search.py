"""Finds the first day, and the best Python, on which a project's pins can be met."""

from __future__ import annotations

import datetime
from typing import Iterator, Sequence

from packaging.version import Version

from hfpatch.project.locking import uv
from hfpatch.project.locking.newest import Newest
from hfpatch.project.locking.uv import Request, Uv
from hfpatch.project.locking.wanted import Wanted, some
from hfpatch.project.user_text import ProjectError

NO_DATES = "lock needs an index that gives upload dates, as PyPI does"


class Search:
    def __init__(
        self, resolver: Uv, wanted: Wanted, newest: Newest, pythons: Sequence[str], names_python: bool = True
    ) -> None:
        self._names_python = names_python
        self._resolver, self._wanted, self._newest, self._pythons = resolver, wanted, newest, pythons
        self._announced: set[str] = set()

    def first_day(self, start: datetime.date) -> datetime.date:
        if self._can_be_met(start):
            return start
        if not self._can_be_met(uv.today()):
            raise ProjectError(self._why_never(start))
        # In growing steps, since it is seldom far.
        too_early, late_enough, step = start, uv.today(), 1
        while (late_enough - too_early).days > 1:
            day = too_early + datetime.timedelta(days=min(step, (late_enough - too_early).days // 2))
            too_early, late_enough = (too_early, day) if self._can_be_met(day) else (day, late_enough)
            step *= 4
        return late_enough

    def requests(self, day: datetime.date) -> Iterator[Request]:
        """For each Python on which the pins can be met, in the order of preference."""
        for python in self._pythons_of(day):
            step = f"resolving as of {day}" + f", for Python {python}" * self._names_python
            if step not in self._announced:
                self._announced.add(step)
                uv.progress(step)
            request = self._request(python, day)
            if not self._resolver.resolve(request).refusal:
                yield request

    def have_wheels_elsewhere(self, pins: Sequence[str], day: datetime.date) -> bool:
        """Whether another Python could spare a build. Many small packages have no wheel for any."""
        requests = (Request(python, day, (pin,), alone=True) for pin in pins for python in self._pythons_of(day))
        return any(not it.needs_building for each in requests for it in self._resolver.resolve(each).packages.values())

    def _can_be_met(self, day: datetime.date) -> bool:
        return any(self.requests(day))

    def _request(self, python: str, day: datetime.date | None) -> Request:
        return self._newest.within(self._wanted.request(python, day))

    def _pythons_of(self, day: datetime.date) -> list[str]:
        # Python 3.N came out in October of the year 2011 + N.
        existing = [each for each in self._pythons if datetime.date(2011 + int(each[2:]), 10, 1) <= day]
        return existing or [min(self._pythons, key=Version)]

    def _why_never(self, start: datetime.date) -> str:
        pythons = list(dict.fromkeys([*self._pythons_of(start), *self._pythons]))
        for python in pythons:
            packages = self._resolver.resolve(self._request(python, None)).packages
            if undated := [
                name for name, each in packages.items() if not each.day and name not in self._resolver.bound
            ]:
                return f"the index gives no upload date for {some(undated, 3)}, and {NO_DATES}"
        refusals = {python: self._resolver.resolve(self._request(python, uv.today())).refusal for python in pythons}
        # A lack of wheels is the reason only if it is so on every Python.
        python = min(refusals, key=lambda each: "wheel" in refusals[each] or "Python" in refusals[each])
        return f"these pins cannot be met on any day (for Python {python}): {refusals[python]}"
