"""Reads what the user's code was written for: pins, or a date."""

from __future__ import annotations

import datetime
import re

from packaging.version import InvalidVersion, Version

from hfpatch.catalog.index import COMPANIONS
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import parsed

_PIN = re.compile(r"([A-Za-z][\w.-]*)(?:\[[\w-]+\])?(?:={1,3}|~=)v?(\d[^=*]*?)(?:\.[*x])?")
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")
_FORMS = "write pins, as in 'transformers==4.31 peft==0.4', or a date, as in 2023-08-01"


def parse(text: str) -> dict[str, str]:
    """A release for each patched library, or nothing for an empty text. Raises ValueError."""
    words = [word.strip("'\"") for word in re.split(r"[\s,;]+", re.sub(r"\s*([=~]+)\s*", r"\1", text))]
    words = list(filter(None, words))
    if not words:
        return {}
    days = [_day(word) for word in words if _DATE.fullmatch(word)]
    pins: dict[str, str] = {}
    for name, version in (_pin(word) for word in words if not _DATE.fullmatch(word)):
        if parsed(pins.setdefault(name, version)) != parsed(version):
            raise ValueError(f"{name} is given as both {pins[name]} and {version}")
    if len(set(days)) > 1:
        raise ValueError(f"it has several dates: {', '.join(days)}")
    day = max(days or [_day_of(name, version) for name, version in pins.items()])
    return {library: pins.get(library) or newest_on(library, day) for library in COMPANIONS}


def _day(word: str) -> str:
    try:
        return datetime.date(*map(int, word.split("-"))).isoformat()
    except ValueError as error:
        raise ValueError(f"{word!r} is not a date: {error}") from error


def _pin(word: str) -> tuple[str, str]:
    match = _PIN.fullmatch(word)
    if not match:
        raise ValueError(f"cannot read {word[:60]!r}: {_FORMS}")
    name = re.sub(r"[_.]", "-", match[1].lower())
    if name not in load_releases():
        raise ValueError(f"{match[1][:60]!r} is not a library whose releases hfpatch knows: {_FORMS}")
    try:
        return name, str(Version(match[2]))
    except InvalidVersion as error:
        raise ValueError(f"{match[2][:60]!r} is not a version of {name}") from error


def _day_of(library: str, version: str) -> str:
    """A build from git, or a release that is not listed, counts as the one before it."""
    days = [release.day for each, release in load_releases()[library].items() if parsed(each) <= parsed(version)]
    return days[-1] if days else ""


def newest_on(library: str, day: str) -> str:
    return ["0", *(each for each, release in load_releases()[library].items() if release.day <= day)][-1]
