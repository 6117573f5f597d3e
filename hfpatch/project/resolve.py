"""The releases that a fresh install of some pins would take, from the list that ships with hfpatch."""

from __future__ import annotations

import functools
import re
import sys
from itertools import combinations
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

import resolvelib
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from hfpatch.catalog.releases import Release, load_releases, resolved_packages
from hfpatch.project.model import Pin, Reading
from hfpatch.project.user_text import InputError, excerpt

_EXTRAS_WITH_TORCH = frozenset(("torch", "accelerate", "deepspeed", "all", "dev"))
_PYTHONS = [f"3.{minor}" for minor in range(15, 7, -1)]
_BUILT_FROM_SOURCE = "tokenizers"  # where it has no wheel; torch has no source archive
_MOST_ROUNDS = 2000
FOR_THE_PINS = "the newest that these pins allow"
_UPSTREAM = re.compile(
    r"git\+\w+://(?:git@)?github\.com/huggingface/([\w-]+?)(?:\.git)?/?(?:@([^#]+))?(?:#.*)?", re.IGNORECASE
)

_specifier = functools.lru_cache(maxsize=None)(SpecifierSet)
_version = functools.lru_cache(maxsize=None)(Version)


class Choice(NamedTuple):
    version: str | None  # None: it cannot be known
    assumed: bool
    why: str


class Stack(NamedTuple):
    python: str
    pins: list[Pin]  # those that hold on this Python
    choices: dict[str, Choice]
    complete: bool
    is_left_over: bool = False  # by commands of which a later one has undone an earlier one
    left_open: str = ""  # why not even a resolver can tell what the commands leave

    @property
    def versions(self) -> dict[str, str]:
        return {name: each.version for name, each in self.choices.items() if each.version}


class Resolution(NamedTuple):
    stack: Stack
    packages: dict[str, str] | None  # all of them, if uv has told. One that no index gave has no version
    unread: list[str]  # only a build would tell what these need
    refusal: str = ""


def allowed_pythons(reading: Reading) -> list[str]:
    """This one, and then the newest first."""
    every = dict.fromkeys(["{}.{}".format(*sys.version_info), *_PYTHONS])
    return [each for each in every if all(_admits(pin, each) for pin in reading.pythons)]


def python_for(reading: Reading) -> tuple[str, str]:
    """The Python to judge for, and why: this one, unless the files or their pinned releases rule it out."""
    running = "{}.{}".format(*sys.version_info)
    allowed = allowed_pythons(reading)
    if len(allowed) == 1:
        return allowed[0], f"from {reading.pythons[0].where}"
    for python in allowed:
        pins = [pin for pin in reading.pins if pin.name in resolved_packages() and holds(pin, python)]
        pins += _tokenizers_for(_in_force([pin for pin in pins if pin.name == "transformers"]))
        if reading.day and without_wheels(resolve(reading, python)):
            continue
        if all(candidates(pin.name, pin.specifier, python) or not candidates(pin.name, pin.specifier) for pin in pins):
            return python, "the one that runs hfpatch" if python == running else FOR_THE_PINS
    return (allowed or [running])[0], "assumed"


def _tokenizers_for(pins: list[Pin]) -> list[Pin]:
    """What the newest transformers that fits asks for."""
    releases = (load_releases()["transformers"][each] for each in candidates("transformers", limits_of(pins)))
    spans = (each.requires.get(_BUILT_FROM_SOURCE, "") for each in releases)
    return [Pin(_BUILT_FROM_SOURCE, _specifier(next(spans, "")), "")] if pins else []


def resolve(reading: Reading, python: str, installed: Mapping[str, Choice] | None = None) -> Stack:
    pins = [as_release(pin) for pin in pins_on(reading, python) if pin.name in resolved_packages()]
    for name in resolved_packages() if reading.day else ():
        known = load_releases()[name]
        newest = ["0", *(version for version, each in known.items() if each.day <= str(reading.day))][-1]
        late = [
            f"!={it}" for it, each in known.items() if each.day > str(reading.day) and _version(it) < _version(newest)
        ]
        pins.append(Pin(name, SpecifierSet(",".join([f"<={newest}", *late])), "exclude-newer", constraint=True))
    return install(pins, python, reading.complete, installed)


def is_main_branch(pin: Pin) -> bool:
    found = _UPSTREAM.fullmatch(pin.source and pin.location)
    return bool(found and found[1].lower().replace("_", "-") == pin.name and found[2] in (None, "main", "master"))


def as_release(pin: Pin) -> Pin:
    """A tag of a library's own repository is that release, and its main branch is at least the newest."""
    found = _UPSTREAM.fullmatch(pin.source and pin.location)
    known = load_releases().get(pin.name, {}) if found and found[1].lower().replace("_", "-") == pin.name else {}
    if known and is_main_branch(pin):
        newest = [version for version, each in known.items() if not each.yanked][-1]
        return pin._replace(specifier=SpecifierSet(f">={newest}"), source="", location="")
    if found and (tag := (found[2] or "").lstrip("v")) in known:
        return pin._replace(specifier=SpecifierSet(f"=={tag}"), source="", location="")
    return pin


def pins_on(reading: Reading, python: str) -> list[Pin]:
    """Those that are in force on one Python. Raises if they contradict each other."""
    by_name: dict[str, list[Pin]] = {}
    for pin in reading.pins:
        if holds(pin, python):
            by_name.setdefault(pin.name, []).append(pin)
    found = []
    for pins in map(_in_force, by_name.values()):
        _refuse_contradiction(pins)
        found += pins
    return found


def _in_force(pins: list[Pin]) -> list[Pin]:
    if any(pin.override for pin in pins):
        return [pin if pin.override else pin._replace(specifier=SpecifierSet(), source="", location="") for pin in pins]
    builds = [(_version(version), pin) for pin in pins if pin.locked for version in exact_versions(pin)]
    if len(builds) < 2:
        return pins
    version, newest = max(builds, key=lambda each: each[0])
    return [*(pin for pin in pins if not pin.locked), newest._replace(specifier=_specifier(f"=={version.public}"))]


def install(pins: list[Pin], python: str, complete: bool, installed: Mapping[str, Choice] | None = None) -> Stack:
    """As with pip, what is `installed` is tried first."""
    try:
        choices = _resolve_with(_Provider(pins, python, complete, installed or {}))
    except resolvelib.ResolutionError:  # real environments hold such sets, and unmet() names what is wrong with them
        choices = _resolve_with(_Forgiving(pins, python, complete, installed or {}))
    return Stack(python, pins, choices, complete)


class Unmet(NamedTuple):
    asker: str
    version: str
    needed: str
    span: str
    found: str

    def __str__(self) -> str:
        return f"{self.asker} {self.version} asks for {self.needed}{self.span}, and gets {self.found}"


def unmet(stack: Stack, only_sure: bool = False) -> list[Unmet]:
    """Each requirement that one of the releases has of another, and that the stack breaks.

    It is sure if the project's own pins, or its commands, leave no way around it.
    """
    only_sure &= not stack.is_left_over
    versions, problems = stack.versions, []
    overridden = {pin.name for pin in stack.pins if pin.override}
    alone = {pin.name for pin in stack.pins if pin.command.alone}
    for name, version in versions.items():
        release = None if name in alone or (only_sure and stack.choices[name].assumed) else release_of(name, version)
        # transformers checks accelerate when it is imported, though pip does not.
        enforced = {other: span for other, span in release.accepts.items() if other == "accelerate"} if release else {}
        for other, span in {**enforced, **(release.requires if release else {})}.items():
            if other in versions and other not in overridden and not _contains(_specifier(span), versions[other]):
                pins = [Pin(other, _specifier(span), ""), *(pin for pin in stack.pins if pin.name == other)]
                if not (only_sure and satisfiable(pins)):
                    problems.append(Unmet(name, version, other, span, versions[other]))
    return problems


def without_wheels(stack: Stack) -> list[str]:
    """For the stack's Python."""
    of_conda = {pin.name for pin in stack.pins if pin.conda or pin.location}
    releases = ((name, release_of(name, it)) for name, it in stack.versions.items() if name not in of_conda)
    return [name for name, each in releases if each and not installs_on(each, stack.python)]


def release_of(name: str, version: str) -> Release | None:
    return _by_version(name).get(_version(_version(version).base_version))


def needs_of(name: str, version: str | None, where: str = "") -> list[Pin]:
    release = release_of(name, version) if version else None
    return [Pin(other, _specifier(span), where) for other, span in release.requires.items()] if release else []


def installs_on(release: Release, python: str) -> bool:
    return _contains(_specifier(release.python), f"{python}.99") and (not release.wheels or python in release.wheels)


class _Ask(NamedTuple):
    name: str
    span: str = ""


class _Option(NamedTuple):
    name: str
    choice: Choice


class _Provider(resolvelib.AbstractProvider):  # type: ignore[type-arg]
    """Offers resolvelib the releases that the pins allow, best first."""

    def __init__(self, pins: list[Pin], python: str, complete: bool, installed: Mapping[str, Choice]) -> None:
        self._pins, self._python, self._complete, self._installed = pins, python, complete, installed
        self.wanted = [
            name for name in resolved_packages() if any(pin.name == name and not pin.constraint for pin in pins)
        ]
        self._options = functools.lru_cache(maxsize=None)(self._find_options)
        self._viable = functools.lru_cache(maxsize=None)(self._find_viable)

    def identify(self, requirement_or_candidate: _Ask | _Option) -> str:
        return requirement_or_candidate.name

    def get_preference(self, identifier: str, *args: Any, **kwargs: Any) -> tuple[bool, int]:
        # A pinned transformers leaves few releases of it, and those limit huggingface_hub.
        is_narrow = identifier == _BUILT_FROM_SOURCE and len(self._options("transformers")) == 1
        return len(self._options(identifier)) > 1 and not is_narrow, resolved_packages().index(identifier)

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[_Ask]],
        incompatibilities: Mapping[str, Iterator[_Option]],
    ) -> list[_Option]:
        fitting = set(self._viable(_Ask(identifier))).intersection(*map(self._viable, requirements[identifier]))
        fitting.difference_update(incompatibilities[identifier])
        return [each for each in self._viable(_Ask(identifier)) if each in fitting]

    def is_satisfied_by(self, requirement: _Ask, candidate: _Option) -> bool:
        return _meets(requirement, candidate.choice)

    def get_dependencies(self, candidate: _Option) -> list[_Ask]:
        asked = self._requires(candidate.name, candidate.choice.version)
        # A complete list, such as a lock, brings nothing else in.
        return [_Ask(*each) for each in asked.items() if not self._complete or each[0] in self.wanted]

    def _find_viable(self, ask: _Ask) -> list[_Option]:
        """Without those that need what the pins rule out, which would take the resolver seconds to learn."""
        if ask.span:
            return [each for each in self._viable(_Ask(ask.name)) if _meets(ask, each.choice)]
        later = resolved_packages()[resolved_packages().index(ask.name) + 1 :]  # so that this ends
        options = (_Option(ask.name, choice) for choice in self._options(ask.name))
        return [
            option
            for option in options
            if all(self._viable(each) for each in self.get_dependencies(option) if each.name in later)
        ]

    def _requires(self, name: str, version: str | None) -> dict[str, str]:
        release = release_of(name, version) if version else None
        if any(pin.name == name and pin.command.alone for pin in self._pins):
            return {}
        if release is None:  # any release of it brings these in, whatever their versions
            return dict.fromkeys(
                list(load_releases()[name].values())[-1].requires.keys() & set(resolved_packages()), ""
            )
        with_torch = any(pin.name == name and pin.extras & _EXTRAS_WITH_TORCH for pin in self._pins)
        asked = {**(release.accepts if with_torch else {}), **release.requires}
        return {other: span for other, span in asked.items() if other in resolved_packages()}

    def _find_options(self, name: str) -> list[Choice]:
        """Best first, and never none."""
        pins = [pin for pin in self._pins if pin.name == name]
        for pin in pins:
            if pin.source:
                return [Choice(None, False, f"{pin.where} takes it from {excerpt(pin.source, 200)}")]
        exact = [(version, pin) for pin in pins for version in exact_versions(pin)]
        if exact:
            version, pin = max(exact, key=lambda each: _version(each[0]))
            known = (each for each in load_releases()[name] if _version(each) == _version(version))
            return [Choice(next(known, version), False, f"pinned at {pin.where}")]
        limits = limits_of(pins)
        versions = candidates(name, limits, self._python) or candidates(name, limits)
        if name == _BUILT_FROM_SOURCE:
            versions = list(dict.fromkeys([*versions, *candidates(name, limits)]))
        why = f"{limits or 'unpinned'} at {', '.join(pin.where for pin in pins[:3])}" if pins else ""
        if not versions:
            return [Choice(None, False, f"no known release is {why}")]
        is_assumed = len(versions) > 1 or not any(pin.has_upper_limit for pin in pins)
        choices = [Choice(version, is_assumed, why) for version in versions]
        there = self._installed.get(name)
        return [there, *choices] if there and all(allows(pin, there) for pin in pins) else choices


class _Forgiving(_Provider):
    """For sets that pip would refuse: what fits comes first, but any release will do."""

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[_Ask]],
        incompatibilities: Mapping[str, Iterator[_Option]],
    ) -> list[_Option]:
        asks, choices = list(requirements[identifier]), self._options(identifier)
        options = (_Option(identifier, choice) for choice in choices if all(_meets(ask, choice) for ask in asks))
        return [next(filter(self._accepts_what_is_fixed, options), _Option(identifier, choices[0]))]

    def is_satisfied_by(self, requirement: _Ask, candidate: _Option) -> bool:
        return True

    def _accepts_what_is_fixed(self, option: _Option) -> bool:
        asked = ((ask, self._options(ask.name)) for ask in self.get_dependencies(option))
        return all(len(choices) > 1 or _meets(ask, choices[0]) for ask, choices in asked)


def _resolve_with(provider: _Provider) -> dict[str, Choice]:
    resolver = resolvelib.Resolver(provider, resolvelib.BaseReporter())
    result = resolver.resolve(map(_Ask, provider.wanted), max_rounds=_MOST_ROUNDS)
    choices = {}
    for name in filter(result.mapping.__contains__, resolved_packages()):
        choice = result.mapping[name].choice
        parents = (each.name for each in result.criteria[name].iter_parent() if each and each.name in result.mapping)
        choices[name] = choice if choice.why else choice._replace(why=f"{next(parents)} brings it in")
    return choices


def _meets(ask: _Ask, choice: Choice) -> bool:
    return choice.version is None or _contains(_specifier(ask.span), choice.version)


@functools.lru_cache(maxsize=None)
def _by_version(name: str) -> dict[Version, Release]:
    return {_version(version): release for version, release in load_releases()[name].items()}


@functools.lru_cache(maxsize=None)
def candidates(name: str, limits: SpecifierSet, python: str = "") -> list[str]:
    return [
        version
        for version, release in reversed(load_releases()[name].items())
        if not release.yanked
        and _contains(limits, version, local=False)
        and (not python or installs_on(release, python))
    ]


@functools.lru_cache(maxsize=None)
def _contains(specifier: SpecifierSet, version: str, local: bool = True) -> bool:
    if not local:  # the list has no builds such as +cu118
        specifier = SpecifierSet(",".join(str(each).partition("+")[0] for each in specifier))
    return specifier.contains(_version(version), prereleases=True)


def allows(pin: Pin, choice: Choice) -> bool:
    return _meets(_Ask(pin.name, str(pin.specifier)), choice)


def limits_of(pins: Sequence[Pin]) -> SpecifierSet:
    return SpecifierSet(",".join({str(pin.specifier) for pin in pins}))


def exact_versions(pin: Pin) -> list[str]:
    versions = [each.version for each in pin.specifier if each.operator in ("==", "===") and "*" not in each.version]
    try:
        return [str(_version(each)) for each in versions]
    except InvalidVersion:
        if pin.name in resolved_packages():
            raise InputError(pin.where, f"{excerpt(str(pin))!r} does not name a version") from None
        return []


def _admits(pin: Pin, python: str) -> bool:
    bounds = [each.version.rstrip(".*") for each in pin.specifier]
    tried = [f"{python}.0", f"{python}.99", *(each for each in bounds if each.startswith(f"{python}."))]
    return any(pin.specifier.contains(each, prereleases=True) for each in tried)


def holds(pin: Pin, python: str) -> bool:
    if pin.marker is None:
        return True
    try:
        return pin.marker.evaluate({"python_version": python, "python_full_version": f"{python}.99", "extra": ""})
    except (ValueError, KeyError, RecursionError) as error:
        raise InputError(pin.where, f"its marker cannot be evaluated: {excerpt(str(error))}") from None


def _refuse_contradiction(pins: Sequence[Pin]) -> None:
    pins = list({pin.specifier: pin for pin in reversed(pins)}.values())[::-1]
    if satisfiable(pins):
        return
    groups = (group for size in (1, 2) for group in combinations(pins[:50], size))
    first, *others = next((group for group in groups if not satisfiable(group)), pins[:5])
    against = " and ".join(f"{excerpt(str(pin))} at {pin.where}" for pin in others)
    raise InputError(first.where, f"{excerpt(str(first))} contradicts {against or 'itself'}")


def satisfiable(pins: Sequence[Pin]) -> bool:
    """If any version fits, then one at a bound or just above it does."""
    specifiers = [each for pin in pins for each in pin.specifier]
    tried = [version for pin in pins for version in exact_versions(pin)]
    if len(specifiers) < 2 or (not tried and len(specifiers) > 200):
        return True
    if not tried:
        tried = ["0"]
        for each in specifiers:
            try:
                bound = _version(each.version.rstrip(".*"))
            except InvalidVersion:  # an old packaging accepts any text as a version, and nothing can be said of that
                return True
            tried += [str(bound), f"{bound.base_version}.0.0.1", f"{bound.base_version}.1"]
    return any(all(each.contains(version, prereleases=True) for each in specifiers) for version in tried[:1000])
