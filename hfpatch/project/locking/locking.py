"""From a project's files to a lock: the day, the Python, and what is added to the pins."""

from __future__ import annotations

import datetime
import itertools
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from packaging.version import Version

from hfpatch.project import resolve
from hfpatch.project.code import Code
from hfpatch.project.locking import survey, uv
from hfpatch.project.locking.additions import Advisor, Way, Wish
from hfpatch.project.locking.history import History
from hfpatch.project.locking.newest import Newest
from hfpatch.project.locking.origins import Origins
from hfpatch.project.locking.search import NO_DATES, Search
from hfpatch.project.locking.uv import Package, Request, Uv
from hfpatch.project.locking.wanted import Wanted, some
from hfpatch.project.model import Pin, Reading
from hfpatch.project.user_text import InputError, ProjectError


class Lock(NamedTuple):
    request: Request
    packages: dict[str, Package]
    why_this_day: str
    newest: list[str]
    folders: list[Pin]  # of the project's own, which are installed as they are
    unread: list[Pin]  # local archives and repositories, whose requirements only a build would give
    notes: list[str]
    overridden: frozenset[str]
    guarded: frozenset[str]  # the project names a source for these, so they never come from the usual index


class Beside(NamedTuple):
    """What `--use` adds to a project."""

    pythons: Callable[[datetime.date], Sequence[str]]  # for a day, in the order of preference
    wishes: Callable[[datetime.date], Sequence[Wish]]
    of_today: Sequence[str]  # their pins do not move the day
    days: Mapping[str, datetime.date]  # of the exact pins that were taken out


class _Candidate(NamedTuple):
    request: Request
    packages: dict[str, Package]
    notes: list[str]
    refused: int  # additions that could not be made

    @property
    def to_build(self) -> list[str]:
        return [f"{name}=={each.version}" for name, each in self.packages.items() if each.needs_building]


def lock(
    resolver: Uv,
    history: History,
    reading: Reading,
    project: Code,
    day: datetime.date | None,
    python: str | None,
    names: Sequence[str],
    beside: Beside | None = None,
) -> Lock:
    notes: list[str] = []
    pythons = [python] if python else _pythons(reading, notes)
    wanted = Wanted(reading, resolver, pythons[0], notes)
    if not (beside or names or wanted.folders or wanted.archives or wanted.request(pythons[0], None).requirements):
        raise InputError(", ".join(reading.files), "it names no package that pip could install")
    uv.progress(f"looking up the pins of {some(reading.files, 3)}")
    origins = Origins(resolver, wanted, reading, pythons, names)
    origins.bind_pins()
    days = survey.days_of_pins(resolver, wanted, pythons, reading.complete, names, notes)
    all_days = {**beside.days, **days} if beside else days
    start, why = (day, "the day that --date gives") if day else _own_day(history, reading, all_days, notes)
    origins.bind_needs(start)
    newest = Newest(resolver, wanted, names)
    wanted.settle_branches(start, history)

    search = Search(resolver, wanted, newest, beside.pythons(start) if beside else pythons, names_python=not beside)
    still_pinned = {pin.name for pin in wanted.pins} - set(beside.of_today if beside else ())
    wanted.of_today += beside.of_today if beside else ()
    earliest = max([start, *(each for pin, each in days.items() if pin.split()[0] in still_pinned)])
    advisor = Advisor(reading, project, beside.wishes(start) if beside else ())
    best = _best(resolver, wanted, search, search.first_day(earliest), advisor, names)
    while origins.bind_more([*best.packages, *resolver.unbuilt]):
        best = _best(resolver, wanted, search, search.first_day(earliest), advisor, names)
    _refuse_absent_needs(resolver, wanted, best)
    if best.request.day != start:
        why = f"the first day on which the pins can be met. They cannot on {start}, {why}"
    undated = [name for name in wanted.undated if name not in resolver.bound]
    if undated and not any(each.day for each in best.packages.values()):
        raise ProjectError(f"the index gives no upload date for {some(undated, 3)}, and {NO_DATES}")
    notes += [*newest.notes(best.request.python, pythons), *best.notes, *_limits(resolver, best, advisor)]
    unread = [*wanted.archives, *(pin for pin in wanted.pins if pin.name in resolver.unread and pin.location)]
    if unread:
        listed = some(each.name or each.source for each in unread)
        notes.append(f"What these need is not locked, since only their own build code would tell: {listed}.")
    overridden = frozenset(pin.name for pin in wanted.pins if pin.override)
    guarded = frozenset(pin.name for pin in (*reading.pins, *reading.origins) if pin.indexes or pin.location)
    return Lock(best.request, best.packages, why, list(names), wanted.folders, unread, notes, overridden, guarded)


def _refuse_absent_needs(resolver: Uv, wanted: Wanted, best: _Candidate) -> None:
    """pip would fetch them from its index."""
    exact = (f"{name}=={each.version}" for name, each in best.packages.items() if each.version)
    request = best.request._replace(constraints=(*best.request.constraints, *exact))
    asked = {pin.name for pin in wanted.pins if not pin.constraint} if wanted.folders else set()

    def are_unneeded(names: Sequence[str]) -> bool:
        excluded = tuple(each for each in request.excluded if each not in names)
        constraints = (*request.constraints, *(f"{each}<0" for each in names))
        answer = resolver.resolve(request._replace(excluded=excluded, constraints=constraints))
        return asked.isdisjoint(names) and not answer.refusal

    for name in survey.misfits(list(wanted.absent), are_unneeded):
        raise InputError(
            wanted.absent[name].where,
            f"another package needs {name}, and pip would take it from an index, and not from where this says. "
            "Name its folder or URL in the requirements, or a release in place of this",
        )


def _pythons(reading: Reading, notes: list[str]) -> list[str]:
    allowed = resolve.allowed_pythons(reading)
    if not allowed:
        notes.append(f"{reading.pythons[0].where} asks for a Python that hfpatch does not run on, and is overruled.")
    return allowed or resolve.allowed_pythons(Reading())


def _own_day(
    history: History, reading: Reading, days: dict[str, datetime.date], notes: list[str]
) -> tuple[datetime.date, str]:
    if reading.day:
        return min(reading.day, uv.today()), "the day of the project's exclude-newer"
    commit = history.last_commit(reading.dated_files, notes)
    if commit and not commit.is_cut_off:
        return min(commit.day, uv.today()), f"the day of the last commit to {commit.file}"
    if commit:
        notes.append("This clone is shallow. For the day of the last commit to the file, run: git fetch --unshallow")
    if days:
        pin = max(days, key=days.__getitem__)
        return days[pin], f"the day of the newest exact pin, {pin}, since there is no history"
    if commit:
        return min(commit.day, uv.today()), "the day on which this clone's history begins"
    return uv.today(), "today, since there is no history and no exact pin. If the project is older, give --date"


def _best(
    resolver: Uv, wanted: Wanted, search: Search, day: datetime.date, advisor: Advisor, newest: Sequence[str]
) -> _Candidate:
    """The Python with the newest of what is to be newest, then with the most additions, then with the fewest builds."""
    candidates = []
    for request in search.requests(day):
        candidates.append(_with_wishes(resolver, wanted, request, advisor))
        if not (newest or candidates[-1].refused or search.have_wheels_elsewhere(candidates[-1].to_build, day)):
            break

    def rank(each: _Candidate) -> tuple[list[Version], int, int]:
        versions = [Version(each.packages[name].version) for name in newest if name in each.packages]
        return versions, -each.refused, -len(each.to_build)

    return max(candidates, key=rank)


def _with_wishes(resolver: Uv, wanted: Wanted, request: Request, advisor: Advisor) -> _Candidate:
    """One at a time, since each may bring what the next asks for, or call for another."""
    tried: set[Wish] = set()
    notes: list[str] = []
    while True:
        packages = resolver.resolve(request).packages
        versions = {**dict.fromkeys(request.excluded, ""), **{name: each.version for name, each in packages.items()}}
        versions.update((name, version) for name, version in resolver.provided.items() if version)
        wishes = itertools.chain(_against_leaks(resolver, wanted, request), advisor.wishes(versions))
        wish = next((each for each in wishes if each not in tried), None)
        if wish is None:
            return _Candidate(request, packages, notes, sum(each.refused in notes for each in tried))
        tried.add(wish)
        changed = (way.added_to(request) for way in wish.ways)
        granted = next((each for each in changed if not resolver.resolve(each).refusal), None)
        if not granted:
            notes += filter(None, [wish.refused])
        elif resolver.resolve(granted).packages != packages:
            notes += filter(None, [wish.granted])
        request = granted or request


def _against_leaks(resolver: Uv, wanted: Wanted, request: Request) -> Iterator[Wish]:
    """A page of links that one pin needs also offers other packages, of any age."""
    for name, package in resolver.resolve(request).packages.items() if request.undated else ():
        is_a_public_build = name in resolver.bound and name not in wanted.private
        if not package.day and name not in request.of_today and (is_a_public_build or name not in request.undated):
            dated = resolver.resolve(Request(request.python, request.day, (name,), alone=True, bound=())).packages
            yield from (Wish((Way(constraints=(f"{name}<={each.version}",)),)) for each in dated.values())


def _limits(resolver: Uv, best: _Candidate, advisor: Advisor) -> list[str]:
    notes = [
        f"Left out {pin}, whose build fails on its own ({error}). If you need it, run afterwards: "
        f"pip install --no-build-isolation {pin}"
        for pin, error in resolver.unbuilt.values()
    ]
    if best.to_build:
        notes.append(f"pip will build these, which have no wheel: {some(best.to_build)}.")
    if best.request.undated and (undated := [name for name, each in best.packages.items() if not each.day]):
        notes.append(f"These come from a source that gives no dates: {some(undated)}.")
    if modules := advisor.unprovided({name: each.version for name, each in best.packages.items()}):
        notes.append(f"The code also imports {some(modules, 12)}. If you run those parts, add their packages.")
    return notes
