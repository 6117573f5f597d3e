"""The releases that an installation leaves, also where a later command of pip undoes an earlier one.

pip weighs only what a command names, and what that needs. Whatever else is installed may break.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from itertools import product

from hfpatch.catalog.releases import resolved_packages
from hfpatch.project import resolve
from hfpatch.project.model import Pin, Reading
from hfpatch.project.resolve import Choice, Resolution, Stack, needs_of


def resolution(reading: Reading, python: str, ask_uv: bool) -> Resolution:
    together = resolve.resolve(reading, python)
    return _after_commands(reading, together, ask_uv) or _answer(reading, together, {}, {}, ask_uv)


def _after_commands(reading: Reading, together: Stack, ask_uv: bool) -> Resolution | None:
    """None if the commands leave nothing that breaks a requirement. Then they may be judged `together`."""
    commands: dict[int, list[Pin]] = defaultdict(list)
    for pin in reading.pins:
        commands[pin.command.number].append(pin)
    always = commands.pop(0, [])
    if len(commands) < 2:
        return None
    installed: dict[str, Choice] = {}
    others: dict[str, str] = {}  # those that only uv knows of
    replaced: dict[str, str] = {}
    steps = []
    for _, pins in sorted(commands.items()):
        command = pins[0].command
        named = {pin.name for pin in pins if command.upgrades and not pin.constraint}
        renewed = {*installed, *others} if command.renews else named
        kept = {name: each for name, each in installed.items() if name not in renewed}
        others_kept = {name: each for name, each in others.items() if name not in renewed}
        step = dataclasses.replace(reading, pins=[*always, *pins])
        assumed = resolve.resolve(step, together.python, kept)
        if name := _may_give_way(assumed, kept):
            return _left_open(together, name, pins[0].where)
        steps.append(_answer(step, assumed, kept, others_kept, ask_uv))
        others.update((name, it) for name, it in (steps[-1].packages or {}).items() if name not in resolved_packages())
        for name, new in steps[-1].stack.choices.items():
            old = installed.setdefault(name, new)
            if old.version != new.version:
                replaced[name] = f"{pins[0].where} replaces {name} {old.version} with {new.version}."
            if old.version != new.version or (old.assumed and not new.assumed):
                installed[name] = new
    broken = [pin for pin in together.pins if pin.name in replaced and not resolve.allows(pin, installed[pin.name])]
    held = [pin for pin in together.pins if pin not in broken]
    stack = Stack(together.python, held, installed, complete=False, is_left_over=True)
    undone = {each.needed for each in resolve.unmet(stack)} | {pin.name for pin in broken}
    notes = [text for name, text in replaced.items() if name in undone]
    reading.notes += notes
    return _in_all(stack, steps) if notes else None


def _may_give_way(step: Stack, kept: dict[str, Choice]) -> str | None:
    """An installed package that does not fit the newest release of one that the command only brings in.

    Which of the two gives way differs between releases of pip, and uv chooses in a third manner.
    """
    named = {pin.name for pin in step.pins if not pin.constraint}
    now = step._replace(choices={name: kept.get(name, each) for name, each in step.choices.items()})
    if any(each.asker in named for each in resolve.unmet(now)):  # then it changes in any case
        return None
    asked = [*step.pins, *(pin for name in named for pin in needs_of(name, step.versions.get(name)))]
    for brought in (name for name in step.choices if name not in kept and name not in named):
        limits = resolve.limits_of([pin for pin in asked if pin.name == brought])
        needs = needs_of(brought, next(iter(resolve.candidates(brought, limits, step.python)), None))
        rivals = (name for name in step.choices if name in kept and _clash(needs, needs_of(name, kept[name].version)))
        if not _clash(needs, asked) and (rival := next(rivals, None)):
            return rival
    return None


def _clash(some: list[Pin], others: list[Pin]) -> bool:
    return any(a.name == b.name and not resolve.satisfiable([a, b]) for a, b in product(some, others))


def _left_open(together: Stack, name: str, where: str) -> Resolution:
    choices = {it: each._replace(assumed=True) if it == name else each for it, each in together.choices.items()}
    text = f"{where} may keep or replace {name}: releases of pip differ. To keep it, pin it on that line too."
    return Resolution(together._replace(choices=choices, left_open=text), None, [])


def _answer(
    reading: Reading, assumed: Stack, installed: dict[str, Choice], others: dict[str, str], ask_uv: bool
) -> Resolution:
    if not ask_uv:
        return Resolution(assumed, None, [])
    from hfpatch.project import asking_uv

    known = {name: each.version for name, each in installed.items() if each.version}
    return asking_uv.ask(reading, assumed, {**others, **known})


def _in_all(stack: Stack, steps: list[Resolution]) -> Resolution:
    is_whole = all(each.packages is not None for each in steps)
    packages = {name: it for each in steps for name, it in (each.packages or {}).items()} if is_whole else None
    unread = list(dict.fromkeys(name for each in steps for name in each.unread))
    return Resolution(stack, packages, unread, next((each.refusal for each in steps if each.refusal), ""))
