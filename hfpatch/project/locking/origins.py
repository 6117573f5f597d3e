"""Binds each package to the project's own index that has it, so that a stranger's of that name is never taken."""

from __future__ import annotations

import datetime
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Collection, Iterable, Sequence

from packaging.specifiers import SpecifierSet

from hfpatch.project import resolve
from hfpatch.project.locking.providers import distributions
from hfpatch.project.locking.uv import Answer, Package, Request, Uv
from hfpatch.project.locking.wanted import Wanted, is_exact, line
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, Index, Pin, Reading
from hfpatch.project.user_text import InputError

_TORCH_BUILDS = re.compile(r"https://download\.pytorch\.org/")
_OPEN_TO_ALL = re.compile(r"https://test\.pypi\.org/")


class Origins:
    def __init__(
        self, resolver: Uv, wanted: Wanted, reading: Reading, pythons: Sequence[str], newest: Sequence[str]
    ) -> None:
        self._resolver, self._wanted, self._reading, self._pythons = resolver, wanted, reading, pythons
        self._newest, self._takes_newest_torch = newest, "torch" in newest
        self._settled: set[str] = set()
        self._named: dict[str, Pin] = {}
        for pin in (*reading.pins, *reading.origins):
            if pin.indexes and not pin.conda and any(resolve.holds(pin, each) for each in pythons):
                self._named.setdefault(pin.name, pin)
        settings = resolver.settings
        places = [each for kind in (LINKS, EXTRA) for each in reading.index_options if each.option == kind]
        places += [settings.main] if settings.main and settings.has_several else []
        self._shared = [each for each in dict.fromkeys(places) if self._is_own(each)]

    def bind_pins(self) -> None:
        pins = (pin for python in self._pythons for pin in self._wanted.on(python))
        self._bind([*(pin.name for pin in pins if not pin.constraint or pin.override), *self._newest])

    def bind_needs(self, day: datetime.date) -> None:
        """What the private packages need, before the usual index is asked for it."""
        private, ahead = self._wanted.private, tuple(self._places())
        lines = tuple(line(pin) for pin in self._wanted.on(self._pythons[0]) if pin.name in private)
        for limit in (day, None) if lines else ():
            request = self._wanted.request(self._pythons[0], limit)._replace(requirements=lines, ahead=ahead)
            if packages := self._ask(request).packages:
                self.bind_more([*packages, *self._resolver.unbuilt])
                return

    def bind_more(self, packages: Collection[str]) -> bool:
        """Of those that came in through others. Whether any is bound now."""
        has_private = self._wanted.private or self._reading.first_index
        new = self._bind(each for each in packages if has_private or each in self._named)
        # uv keeps only a direct requirement to its index.
        direct = {pin.name for pin in self._wanted.pins if not (pin.constraint or pin.marker)}
        found = [each for each in packages if each in self._resolver.bound and each not in direct]
        self._wanted.pins += [Pin(name, SpecifierSet(), self._reading.files[0]) for name in found]
        return bool(new or found)

    def _bind(self, names: Iterable[str]) -> list[str]:
        pins = self._wanted.on(self._pythons[0])
        self._settled.update(pin.name for pin in pins if pin.location)
        waiting = [each for each in dict.fromkeys(names) if each and each not in self._settled]
        self._settled.update(waiting)
        limits = {pin.name: pin for pin in sorted(pins, key=is_exact) if pin.specifier}
        with ThreadPoolExecutor(8) as pool:
            asked = (limits.get(name) or Pin(name, SpecifierSet(), self._reading.files[0]) for name in waiting)
            found = {name: home for name, home in zip(waiting, list(pool.map(self._home, asked))) if home}
        for name, (index, package, is_public) in found.items():
            self._resolver.bind(name, index)
            self._wanted.take_from_index(name, package, is_public)
        return list(found)

    def _home(self, pin: Pin) -> tuple[Index, Package, bool] | None:
        """The index, what it offers, and whether the usual index has the same project under that name."""
        named = self._named.get(pin.name)
        indexes = [self._by_name(each, named) for each in named.indexes] if named else []
        is_known, is_strict = pin.name in distributions(), self._reading.first_index
        if self._takes_newest_torch and any(_TORCH_BUILDS.match(each.url) for each in indexes):
            return None
        own = [each for each in indexes if not self._resolver.settings.is_usual(each)] if named else self._places()
        for index in own:
            is_builds = bool(_TORCH_BUILDS.match(index.url))
            # Nobody else can publish under these names, so a page of builds need not hide their other releases.
            if not named and not is_strict and (is_builds or (is_known and "://" in index.url)):
                continue
            fitting = self._offer(line(pin), index, pin)
            anything = fitting if fitting.packages or not pin.specifier else self._offer(pin.name, index, pin)
            if "was not found" in anything.refusal:
                continue
            package = anything.packages.get(pin.name, Package("", None, False))
            is_public = is_known or is_builds
            if not (fitting.packages and package.day):
                same = line(pin) if fitting.packages else f"{pin.name}=={package.version or 0}"
                usual = self._ask(Request(self._pythons[0], None, (same,), alone=True, bound=(), without=index))
                hashes = usual.packages[pin.name].hashes if usual.packages else frozenset()
                is_copy = bool(hashes & package.hashes) and (hashes == package.hashes or not fitting.packages)
                if not named and (is_copy or (is_known and not fitting.packages and not is_strict)):
                    continue
                is_public |= is_copy
            return index, package if fitting.packages else package._replace(url=""), is_public
        if named and own and len(own) == len(indexes):
            raise InputError(named.where, f"{pin.name} is not in {own[0].url}, and is taken from nowhere else")
        return None

    def _places(self) -> list[Index]:
        """A command that names an index also takes from it what its packages need."""
        private = (each for name, each in self._resolver.bound.items() if name in self._wanted.private)
        return list(dict.fromkeys([*self._shared, *private]))

    def _is_own(self, index: Index) -> bool:
        is_public = _OPEN_TO_ALL.match(index.url) or (self._takes_newest_torch and _TORCH_BUILDS.match(index.url))
        return not (is_public or index.is_pypi or self._resolver.settings.is_the_users(index))

    def _by_name(self, index: Index, pin: Pin) -> Index:
        if index.option == NO_INDEX:
            raise InputError(pin.where, f"{pin.name} is installed with --no-index, and no --find-links says from where")
        found = index if index.url else self._reading.named_indexes.get(index.name.lower())
        if not found and index.name.lower() != "pypi":
            raise InputError(pin.where, f"{pin.name} comes from the index {index.name!r}, which no file here defines")
        return found or Index(MAIN, "https://pypi.org/simple")

    def _offer(self, requirement: str, index: Index, pin: Pin) -> Answer:
        answer = self._ask(Request(self._pythons[0], None, (requirement,), alone=True, bound=((pin.name, index),)))
        if "credentials" in answer.refusal and not _TORCH_BUILDS.match(index.url):
            raise InputError(pin.where, f"{index.url} may have {pin.name}, and asks for credentials")
        return answer

    def _ask(self, request: Request) -> Answer:
        for python in self._pythons:
            answer = self._resolver.resolve(request._replace(python=python))
            if answer.packages or "was not found" in answer.refusal:
                break
        return answer
