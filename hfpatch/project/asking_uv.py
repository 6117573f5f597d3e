"""`check --resolve`: the releases that uv would install today. Nothing is built."""

from __future__ import annotations

import dataclasses
import os
import re
import tempfile
from typing import Mapping

from packaging.specifiers import SpecifierSet

from hfpatch.catalog.releases import resolved_packages
from hfpatch.project import resolve
from hfpatch.project.locking import indexes, origins, programs
from hfpatch.project.locking.uv import Answer, Request, Uv
from hfpatch.project.locking.wanted import Wanted
from hfpatch.project.model import Pin, Reading, name_of
from hfpatch.project.resolve import Choice, Resolution, Stack

_NO_WHEEL = re.compile(r"(?:[Ww]heels are required for `|\bbuilding from source is disabled for `)([\w.-]+)`")
_NOT_USABLE = re.compile(r"([\w.-]+)(?:\[[\w,-]*\])?(?:[<>=!~][^ ]*)? ha(?:s|ve) no (?:usable wheels|wheels with)")
_NAMED = re.compile(r"([\w.-]+)[<>=]")
# Their few wheels are old ones, which uv would go back to.
_ONLY_AS_SOURCE = ("deepspeed", "flash-attn")


class _WithoutBuilds(Uv):
    def resolve(self, request: Request) -> Answer:
        return super().resolve(request._replace(wheels_only=True))


def ask(reading: Reading, assumed: Stack, installed: Mapping[str, str]) -> Resolution:
    """What uv cannot be asked for stays as it was assumed. So does what is `installed` with no version."""
    python = assumed.python
    pins = [pin for pin in map(resolve.as_release, reading.pins) if resolve.holds(pin, python)]
    unread = [pin.name for pin in pins if pin.source and not reading.has_read(pin.path)]
    unread += [pin.name for pin in pins if pin.name in _ONLY_AS_SOURCE] + resolve.without_wheels(assumed)
    preferred = tuple((name, version) for name, version in installed.items() if version)
    limited = {pin.name for pin in pins if pin.specifier}
    left_alone = [name for name, version in installed.items() if not version and name not in limited]
    of_conda = [pin.name for pin in pins if pin.conda and pin.name not in resolved_packages()]
    plain = dataclasses.replace(reading, pins=[pin for pin in pins if not pin.source], unnamed=[])
    with tempfile.TemporaryDirectory(prefix="hfpatch-") as scratch:
        runner = programs.Programs(scratch, [*reading.folders, os.curdir])
        resolver = _WithoutBuilds(runner, indexes.Settings(reading, runner))
        wanted = Wanted(plain, resolver, python, [])
        homes = origins.Origins(resolver, wanted, plain, [python], ())
        homes.bind_pins()
        while True:
            request = wanted.request(python, reading.day)._replace(preferred=preferred)
            excluded = (*request.excluded, *unread, *left_alone, *(pin.name for pin in pins if pin.source))
            releases = (resolve.release_of(it, assumed.versions[it]) for it in unread if it in assumed.versions)
            needs = tuple(name + span for each in releases if each for name, span in each.requires.items())
            answer = resolver.resolve(request._replace(requirements=request.requirements + needs, excluded=excluded))
            to_build = map(name_of, (*_NO_WHEEL.findall(answer.refusal), *_NOT_USABLE.findall(answer.refusal)))
            unlisted = _NAMED.findall(answer.refusal) if "there is no version of" in answer.refusal else []
            if new := [each for each in to_build if each not in unread and each != "torch"][:1]:
                unread += new
            elif new := [each for each in of_conda if each in unlisted and each not in excluded]:
                left_alone += new  # conda has releases and builds that the index lacks
            elif answer.refusal or not homes.bind_more(answer.packages):
                break
    unread = list(dict.fromkeys(unread))
    if answer.refusal:
        return Resolution(assumed, None, unread, answer.refusal)
    choices = {}
    for name in resolved_packages():
        found, before = answer.packages.get(name), assumed.choices.get(name)
        if found and found.version:
            is_same = before and before.version == found.version and not before.assumed
            choices[name] = before if before and is_same else Choice(found.version, False, "uv takes it")
        elif before and (name in excluded or any(it.name == name and not it.constraint for it in pins)):
            choices[name] = before
    exact = [
        Pin(name, SpecifierSet(f"=={it.version}"), "uv") for name, it in choices.items() if it.why == "uv takes it"
    ]
    packages = dict.fromkeys((*unread, *left_alone), "")
    packages.update((pin.name, it) for pin in pins if pin.command.alone for it in resolve.exact_versions(pin))
    packages.update((name, each.version) for name, each in answer.packages.items())
    return Resolution(Stack(python, [*assumed.pins, *exact], choices, False), packages, unread)
