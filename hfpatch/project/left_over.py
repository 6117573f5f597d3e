"""The releases that are left where a later command of pip undoes an earlier one.

pip weighs only what a command names, and what that needs. Whatever else is installed may break.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict

from hfpatch.project import resolve
from hfpatch.project.model import Pin, Reading
from hfpatch.project.resolve import Choice, Resolution, Stack


def after_commands(reading: Reading, together: Stack, ask_uv: bool) -> Resolution | None:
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
        steps.append(_run(dataclasses.replace(reading, pins=[*always, *pins]), together.python, kept, ask_uv))
        for name, new in steps[-1].stack.choices.items():
            old = installed.setdefault(name, new)
            if old.version != new.version:
                replaced[name] = f"{pins[0].where} replaces {name} {old.version} with {new.version}."
            if old.version != new.version or (old.assumed and not new.assumed):
                installed[name] = new
    broken = [pin for pin in together.pins if pin.name in replaced and not resolve.allows(pin, installed[pin.name])]
    stack = Stack(together.python, [pin for pin in together.pins if pin not in broken], installed, False, True)
    undone = {each.needed for each in resolve.unmet(stack)} | {pin.name for pin in broken}
    notes = [text for name, text in replaced.items() if name in undone]
    reading.notes += notes
    return _in_all(stack, steps) if notes else None


def _run(command: Reading, python: str, installed: dict[str, Choice], ask_uv: bool) -> Resolution:
    stack = resolve.resolve(command, python, installed)
    if not ask_uv:
        return Resolution(stack, None, [])
    from hfpatch.project import asking_uv

    return asking_uv.ask(command, stack, installed)


def _in_all(stack: Stack, steps: list[Resolution]) -> Resolution:
    is_whole = all(each.packages is not None for each in steps)
    packages = {name for each in steps for name in each.packages or ()} if is_whole else None
    unread = list(dict.fromkeys(name for each in steps for name in each.unread))
    return Resolution(stack, packages, unread, next((each.refusal for each in steps if each.refusal), ""))
