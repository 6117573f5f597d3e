"""What is left of the pins once several commands of pip have run, one after the other."""

from __future__ import annotations

from itertools import groupby

from hfpatch.catalog.releases import load_releases
from hfpatch.project import model, resolve
from hfpatch.project.model import Pin, Reading

_MOST_KEPT = 8  # earlier ranges of one package


def settle(reading: Reading) -> None:
    """pip keeps an installed release that fits, unless it is told to upgrade."""
    by_name: dict[str, list[Pin]] = {}
    for pin in reading.pins:
        if pin.command:
            by_name.setdefault(pin.name, []).append(pin)
    if not by_name:
        return
    reading.pins = [pin for pin in reading.pins if not pin.command]
    for pins in by_name.values():
        kept: list[Pin] = []
        for _, group in groupby(sorted(pins, key=_order), _order):
            later = list(group)
            if kept and not _stay(kept, later):
                reading.origins += [each for each in kept if not model.matters(each.name)]
                kept = []
            kept = [*kept[-_MOST_KEPT:], *(each for each in later if not each.command.removes)]
        reading.pins += kept
    lift(reading)


def lift(reading: Reading, python: str = "") -> None:
    """A package takes with it what it needs, whatever an earlier command has pinned.

    On a given Python that also holds for one with no exact pin, at the release that pip would take today.
    """
    by_name: dict[str, list[Pin]] = {}
    for pin in reading.pins:
        if (
            pin.command
            and pin.name in load_releases()
            and not (pin.marker and not resolve.holds(pin, python or "3.11"))
        ):
            by_name.setdefault(pin.name, []).append(pin)
    for name, pins in by_name.items():
        versions = [each for pin in pins for each in resolve.exact_versions(pin)]
        versions = versions or (resolve.candidates(name, resolve.limits_of(pins), python) if python else [])
        if not versions or pins[-1].command.alone:
            continue
        for need in resolve.needs_of(name, versions[0], pins[0].where):
            earlier = by_name.get(need.name, [])
            if earlier and _order(earlier[-1]) < _order(pins[0]) and not resolve.satisfiable([*earlier, need]):
                reading.pins = [need if each in earlier else each for each in reading.pins]
                reading.notes.append(f"{need.where} replaces {earlier[-1]}: {name} {versions[0]} needs {need}.")


def _order(pin: Pin) -> int:
    return pin.command.number


def _stay(kept: list[Pin], later: list[Pin]) -> bool:
    asked = [each for each in later if not each.constraint]
    if any(each.command.upgrades or each.command.removes or each.location for each in asked):
        return False
    if any(each.source for each in kept):  # a branch is newer than any release
        return not any(each.has_upper_limit for each in asked)
    unmarked = [each for each in later if not each.marker]
    return all(resolve.satisfiable([each, *unmarked]) for each in kept)
