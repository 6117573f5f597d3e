"""What is left of the pins once several commands of pip have run, one after the other."""

from __future__ import annotations

from itertools import groupby

from packaging.specifiers import SpecifierSet

from hfpatch.catalog.releases import load_releases
from hfpatch.project import model, resolve
from hfpatch.project.model import Pin, Reading
from hfpatch.project.resolve import Choice, Stack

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
        release = resolve.release_of(name, versions[0]) if versions and not pins[-1].command.alone else None
        for other, span in release.requires.items() if release else ():
            earlier, need = by_name.get(other, []), Pin(other, SpecifierSet(span), pins[0].where)
            if earlier and _order(earlier[-1]) < _order(pins[0]) and not resolve.satisfiable([*earlier, need]):
                reading.pins = [need if each in earlier else each for each in reading.pins]
                reading.notes.append(f"{need.where} replaces {earlier[-1]}: {name} {versions[0]} needs {need}.")


def left_over(reading: Reading, together: Stack) -> Stack | None:
    """What the commands leave one by one, if a later one undoes an earlier one. Installed `together`, none would.

    pip weighs only what a command names, and what that needs. Whatever else is installed may break.
    """
    stepwise = sorted((pin for pin in together.pins if pin.command), key=_order)
    steps = [list(pins) for _, pins in groupby(stepwise, _order)]
    always = [pin for pin in together.pins if not pin.command]
    installed: dict[str, Choice] = {}
    replaced: dict[str, str] = {}
    for pins in steps if len(steps) > 1 else ():
        upgraded = {pin.name for pin in pins if pin.command.upgrades and not pin.constraint}
        kept = {name: each for name, each in installed.items() if name not in upgraded}
        for name, new in resolve.install([*always, *pins], together.python, False, kept).choices.items():
            if name in installed and installed[name].version != new.version:
                replaced[name] = f"{pins[0].where} replaces {name} {installed[name].version} with {new.version}."
            if name not in installed or installed[name].version != new.version or not new.assumed:
                installed[name] = new
    held = [pin for pin in together.pins if pin.name not in replaced or resolve.allows(pin, installed[pin.name])]
    stack = Stack(together.python, held, installed, False, is_left_over=True)
    undone = {each.needed for each in resolve.unmet(stack)} | {pin.name for pin in together.pins if pin not in held}
    notes = [text for name, text in replaced.items() if name in undone]
    reading.notes += notes
    return stack if notes else None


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
