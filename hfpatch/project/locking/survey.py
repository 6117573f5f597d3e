"""Asks the index for the exact pins alone: on which day each came out, and which of them it cannot give."""

from __future__ import annotations

import datetime
import re
from typing import Callable, Iterator, Sequence, TypeVar

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.releases import resolved_packages
from hfpatch.project import resolve
from hfpatch.project.locking import uv
from hfpatch.project.locking.uv import Answer, Request, Uv
from hfpatch.project.locking.wanted import Wanted, is_exact, line, some
from hfpatch.project.model import Pin
from hfpatch.project.user_text import InputError, excerpt

T = TypeVar("T")

# Any other mark, such as +corp, may be that of a private package.
_FOR_HARDWARE = re.compile(r"\+(cu\d|cuda|cpu|rocm|xpu|pt\d|torch)")


def misfits(items: Sequence[T], fit: Callable[[Sequence[T]], bool]) -> Iterator[T]:
    """Those that do not fit even alone. Halving asks far less often than there are items."""
    if items and not fit(items):
        if len(items) == 1:
            yield items[0]
        else:
            yield from misfits(items[: len(items) // 2], fit)
            yield from misfits(items[len(items) // 2 :], fit)


def days_of_pins(
    resolver: Uv, wanted: Wanted, pythons: Sequence[str], is_listing: bool, replaced: Sequence[str], notes: list[str]
) -> dict[str, datetime.date]:
    """By pin. Also tells `wanted` of the pins that have no date, and takes from it those that need not be met."""
    days: dict[str, datetime.date] = {}

    def ask(pins: Sequence[Pin], day: datetime.date | None, unbound: bool = False) -> Answer:
        request = Request(pythons[0], day, tuple(map(line, pins)), alone=True, bound=() if unbound else None)
        answers = (resolver.resolve(request._replace(python=python)) for python in pythons)
        return next((each for each in answers if not each.refusal), None) or resolver.resolve(request)

    def are_dated(pins: Sequence[Pin], unbound: bool = False) -> bool:
        packages = ask(pins, uv.today(), unbound).packages
        exact = {pin.name for pin in pins if is_exact(pin)}
        days.update(
            (f"{name} {each.version}", each.day) for name, each in packages.items() if each.day and name in exact
        )
        return bool(packages)

    placed = {pin.name for pin in wanted.pins if pin.location}
    asked = [pin for pin in wanted.on(pythons[0]) if (is_exact(pin) or pin.conda) and pin.name not in placed]
    asked = [pin for pin in asked if pin.override or not pin.constraint]
    dropped = []
    for pin in list(misfits(asked, are_dated)):
        if pin.name in replaced or ("torch" in replaced and pin.name.startswith("torch") and "+" in str(pin)):
            are_dated([_without_build(pin)])
        elif not ask([pin], None).refusal:
            wanted.undated.append(pin.name)
            are_dated([_without_build(pin)], unbound=pin.name not in wanted.private)
        elif is_exact(pin) and _FOR_HARDWARE.search(str(pin)) and are_dated([plain := _without_build(pin)]):
            wanted.pins = [plain if each == pin else each for each in wanted.pins]
            notes.append(f"No index here has {pin}, so it is {plain}. For that build, add its --extra-index-url.")
        elif pin.conda or (is_listing and pin.name not in resolved_packages()):
            wanted.drop(pin.name)  # a listing also holds what is for other platforms
            dropped.append(str(pin))
        else:
            raise InputError(pin.where, f"the index cannot give {excerpt(str(pin))}: {ask([pin], None).refusal}")
    if dropped:
        notes.append(f"Left out, since the index does not have them for this machine: {some(dropped)}.")
    return days


def _without_build(pin: Pin) -> Pin:
    """torch 2.0.1+cu118 came out with 2.0.1."""
    versions = resolve.exact_versions(pin)
    return pin._replace(specifier=SpecifierSet(f"=={Version(versions[0]).public}")) if versions else pin
