"""Whether an import finds its package among those that a project installs."""

from __future__ import annotations

import functools
import pkgutil
from typing import Any, Collection

import yaml
from packaging.requirements import Requirement
from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.project import resolve
from hfpatch.project.locking.additions import is_standard
from hfpatch.project.locking.providers import distributions, providers_of
from hfpatch.project.model import Reading, name_of
from hfpatch.project.resolve import Stack
from hfpatch.project.user_text import some


@functools.lru_cache(maxsize=None)
def _document() -> dict[str, Any]:
    data = pkgutil.get_data(__package__, "packages.yaml") or b""
    return yaml.load(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def python_change(module: str) -> str:
    """`3.12` for a module of Python's own that this version has removed, and `<3.11` for one that it has added."""
    return next((version for version, names in _document()["standard"].items() if module in names.split()), "")


class Packages:
    def __init__(
        self, reading: Reading, stack: Stack, resolved: Collection[str] | None = None, unread: Collection[str] = ()
    ) -> None:
        """`resolved` is all that uv would install, but for what the `unread` packages need."""
        self._reading, self._python = reading, stack.python
        asked = (pin for pin in reading.pins if not pin.constraint and resolve.holds(pin, stack.python))
        self._declared = {pin.name: pin for pin in asked}
        self._is_complete = reading.complete or resolved is not None
        needs: dict[str, list[str]] = {}
        for key, names in _document()["needs"].items():
            wanted = Requirement(key)
            if not wanted.specifier or wanted.specifier.contains(stack.versions.get(wanted.name, "99"), True):
                needs.setdefault(wanted.name, []).extend(names.split())
        self.present = {*self._declared, *stack.choices, *(resolved or ())}
        waiting = list(unread if self._is_complete else self.present)
        for name in waiting:
            is_alone = name in self._declared and self._declared[name].command.alone
            new = set() if is_alone else set(needs.get(name, ())) - self.present
            waiting += new
            self.present |= new
        self._from_an_index = self.present - {name for name, pin in self._declared.items() if pin.path}
        read = {pin.path for pin in (*reading.pins, *reading.unnamed) if pin.path and reading.has_read(pin.path)}
        names = unread if self._is_complete else [it for it, pin in self._declared.items() if not pin.conda]
        others = [name for name in names if name not in self._declared or self._declared[name].path not in read]
        places = [] if reading.complete else [pin.source for pin in reading.unnamed if pin.path not in read]
        self._opaque = [it for it in others if it not in needs or (it in self._declared and self._declared[it].extras)]
        self._opaque += places
        harmless = distributions().union(_document()["harmless"].split()) - {*_document()["not_harmless"].split()}
        # These may bring a library in, or hold one back.
        self.unknown = [name for name in others if name not in harmless] + places
        holding = {*self.unknown, *_document()["hold_back_if_pinned"].split()} & {*others}
        self.holding_back = [name for name, pin in self._declared.items() if name in holding and pin.has_upper_limit]

    def installs(self, module: str) -> bool:
        """From an index, so that it comes before a module of that name at the end of sys.path."""
        names = providers_of(module) or [name_of(module)]
        return is_standard(module) or not self._from_an_index.isdisjoint(names)

    def has(self, name: str) -> bool:
        module = name.partition(".")[0]
        if change := python_change(module):
            is_before = Version(self._python) < Version(change.lstrip("<"))
            if is_before != change.startswith("<"):
                return True
        elif is_standard(module) or module in ("hfpatch", "pip", "__main__"):
            return True
        names = providers_of(name)
        if self._reading.is_implied and names:
            return True
        return not self.present.isdisjoint(names) or (not names and any(_is_named(module, it) for it in self.present))

    def doubt(self, name: str) -> str:
        """Why a module that none of the known packages has may still be there."""
        reading, names = self._reading, providers_of(name)
        package = names[0] if names else name_of(name.partition(".")[0])
        is_library = package in load_matrix().patched and package not in ("huggingface-hub", "sentencepiece")
        if python_change(name.partition(".")[0]) and not names:
            return ""
        if reading.is_implied:
            return "no file says which package has it"
        if reading.on_top_of:
            return f"{reading.on_top_of} may have it"
        if package in reading.optional:
            return "only an optional part of the project installs it"
        if reading.gaps:
            return "not all of the requirements could be read"
        if any(pin.conda for pin in self._declared.values()) and not reading.complete and not is_library:
            return "conda may bring it in"
        if package == "setuptools":
            return "it depends on how the environment was made"
        if others := self.unknown if is_library else self._opaque:
            return f"{some(others, 2)} may bring it in"
        if not self._is_complete and not is_library and package in _document()["may_come_along"].split():
            return "another package may bring it in"
        known = distributions().union(_document()["harmless"].split(), _document()["may_come_along"].split())
        strangers = [each for each in self._declared if each not in known]
        return f"it may be a module of {some(strangers, 2)}" if strangers and not names else ""


def _is_named(module: str, package: str) -> bool:
    """As in python-Levenshtein, openai-whisper and absl-py."""
    words, name = package.split("-"), name_of(module).replace("-", "")
    return name in ("".join(words), "".join(words[1:]), "".join(words[:-1]), "".join(words)[2:] * (package[:2] == "py"))
