"""The releases that an installation leaves, also where a later command of pip undoes an earlier one.

pip weighs only what a command names, and what that needs. Whatever else is installed may break.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict

from hfpatch.project import resolve
from hfpatch.project.model import Pin, Reading
from hfpatch.project.resolve import Choice, Resolution, Stack


def resolution(reading: Reading, python: str, ask_uv: bool) -> Resolution:
    together = resolve.resolve(reading, python)
    return _after_commands(reading, together, ask_uv) or _answer(reading, together, {}, ask_uv)


def _after_commands(reading: Reading, together: Stack, ask_uv: bool) -> Resolution | None:
    """None if the commands leave nothing that breaks a requirement. Then they may be judged `together`."""
    commands: dict[int, list[Pin]] = defaultdict(list)
    for pin in reading.pins:
        commands[pin.command.number].append(pin)
    always = commands.pop(0, [])
    if len(commands) < 2:
        return None
    installed: dict[str, Choice] = {}
    replaced: dict[str, str] = {}
    steps = []
    for _, pins in sorted(commands.items()):
        command = pins[0].command
        renewed = installed if command.renews else {pin.name for pin in pins if command.upgrades and not pin.constraint}
        kept = {name: each for name, each in installed.items() if name not in renewed}
        step = dataclasses.replace(reading, pins=[*always, *pins])
        steps.append(_answer(step, resolve.resolve(step, together.python, kept), kept, ask_uv))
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


def _answer(reading: Reading, assumed: Stack, installed: dict[str, Choice], ask_uv: bool) -> Resolution:
    if not ask_uv:
        return Resolution(assumed, None, [])
    from hfpatch.project import asking_uv

    return asking_uv.ask(reading, assumed, installed)


def _in_all(stack: Stack, steps: list[Resolution]) -> Resolution:
    is_whole = all(each.packages is not None for each in steps)
    packages = {name for each in steps for name in each.packages or ()} if is_whole else None
    unread = list(dict.fromkeys(name for each in steps for name in each.unread))
    return Resolution(stack, packages, unread, next((each.refusal for each in steps if each.refusal), ""))
