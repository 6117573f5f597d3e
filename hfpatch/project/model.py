"""What the readers find."""

from __future__ import annotations

import datetime
import glob
import os
import re
import shlex
from dataclasses import dataclass, field
from typing import Collection, NamedTuple, Sequence
from urllib.parse import unquote

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.project.secrets import hidden
from hfpatch.project.user_text import InputError, excerpt

MAIN, EXTRA, LINKS, NO_INDEX, PRE = "--index-url", "--extra-index-url", "--find-links", "--no-index", "--pre"

_OWN_FOLDER = re.compile(r"^(?:file:/*)?\$\{(?:PROJECT_ROOT|PWD)\}")
_CONDA_NAMES = dict.fromkeys(("pytorch", "pytorch-cpu", "pytorch-gpu"), "torch")
_LONGEST_REQUIREMENT = 4096
_MOST_SCRIPTS = 5
_WILDCARD = re.compile(r"((?:[<>]=?|~=)\s*[\d.]*\d)(?:\.?\*)+")
_ARCHIVE = re.compile(r"([A-Za-z]\w*(?:-[A-Za-z]\w*)*)-(\d[\w.+!]*?)(?:(?:-[\w.]+){3,4}\.whl|\.tar\.gz)")


class Index(NamedTuple):
    """Where packages come from, as an option of pip."""

    option: str
    url: str = ""  # or the absolute path of a folder
    name: str = ""

    @property
    def is_pypi(self) -> bool:
        return bool(re.match(r"https?://(www\.)?pypi\.(python\.)?org(/|$)", self.url))


class Command(NamedTuple):
    """One `pip install` among several."""

    number: int = 0
    upgrades: bool = False
    alone: bool = False  # without what its packages need
    removes: bool = False
    renews: bool = False  # also what its packages need, whatever is installed

    def __bool__(self) -> bool:
        return bool(self.number)


class Pin(NamedTuple):
    name: str
    specifier: SpecifierSet
    where: str  # file:line
    source: str = ""  # a URL or a folder, whose version the file does not give
    marker: Marker | None = None
    extras: frozenset[str] = frozenset()
    constraint: bool = False  # it limits the package, but does not install it
    override: bool = False  # it replaces whatever else is asked of the package
    locked: bool = False  # a lock may hold other builds of it, for groups that exclude each other
    conda: bool = False  # PyPI may have no package of this name, or another one
    location: str = ""  # the source as it was written, with any token
    note: str = ""
    indexes: tuple[Index, ...] = ()  # it comes from one of these, and from nowhere else
    command: Command = Command()

    @property
    def path(self) -> str:
        """Of a local source. A relative one is meant from the folder of the file that names it."""
        return _local_path(self.location, self.where)

    @property
    def has_upper_limit(self) -> bool:
        return any(each.operator[0] in "=<~" for each in self.specifier)

    def __str__(self) -> str:
        return f"{self.name} @ {excerpt(self.source)}" if self.source else f"{self.name}{self.specifier}"


@dataclass
class Reading:
    pins: list[Pin] = field(default_factory=list)
    pythons: list[Pin] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    complete: bool = False  # a listing or a lock: what it does not name is not installed
    hashed: bool = False  # its pins come with hashes
    groups: set[str] = field(default_factory=set)  # the optional groups that the files define
    optional: set[str] = field(default_factory=set)  # the packages of those that were not asked for
    unnamed: list[Pin] = field(default_factory=list)  # URLs and folders that do not say which package they hold
    index_options: list[Index] = field(default_factory=list)  # those that hold for every package
    named_indexes: dict[str, Index] = field(default_factory=dict)
    first_index: bool = False  # an extra index has every package that it holds to itself
    origins: list[Pin] = field(default_factory=list)  # where a package comes from, if anything asks for it
    members: set[str] = field(default_factory=set)  # the packages that must come from a workspace
    projects: dict[str, str] = field(default_factory=dict)  # the name of the package in a folder
    project_versions: dict[str, str] = field(default_factory=dict)  # and the version that it states
    variables: dict[str, str] = field(default_factory=dict)  # the secrets that a Dockerfile sets
    folders: list[str] = field(default_factory=list)  # where the project's code lies
    scripts: list[str] = field(default_factory=list)  # Python files and notebooks that were named one by one
    gaps: list[str] = field(default_factory=list)  # the notes about requirements that could not be read
    on_top_of: str = ""  # what may hold more packages than the files name
    is_implied: bool = False  # no file declares anything, and the imports stand in for that
    day: datetime.date | None = None  # the files allow no later release
    expanded: set[str] = field(default_factory=set)  # the folders whose own requirements were read
    commands: int = 0

    @property
    def dated_files(self) -> list[str]:
        """Those whose last commit gives the project's day. For a folder of code alone, its first scripts."""
        below = (sorted(glob.glob(os.path.join(glob.escape(each), "*.py")))[:_MOST_SCRIPTS] for each in self.files)
        return [*self.files, *(file for each in below for file in each)]

    def has_read(self, folder: str) -> bool:
        """Whether the requirements of the package in that folder are among the pins."""
        return bool(folder) and os.path.realpath(folder) in self.expanded

    def unread(self, note: str) -> None:
        self.notes.append(note)
        self.gaps.append(note)

    def next_command(self) -> Command:
        self.commands += 1
        return Command(self.commands)

    def add(self, pin: Pin | None) -> None:
        if pin is not None:
            (self.pythons if pin.name == "python" else self.pins if pin.name else self.unnamed).append(pin)
            self.notes += filter(None, [pin.note])

    def add_group(self, group: str, pins: Sequence[Pin | None], extras: Collection[str], file: str) -> None:
        """The group with no name is always installed."""
        self.groups.add(name_of(group))
        note = f"The optional group {group!r} of {file} is not judged: add --extra {shlex.quote(group)}"
        if not group or name_of(group) in extras:
            if group and note in self.notes:  # the file was read without it before
                self.notes.remove(note)
            for each in pins:
                self.add(each)
            return
        self.optional.update(each.name for each in pins if each)
        self.origins += [each for each in pins if each and each.name and (each.location or each.indexes)]
        if any(each and each.name in load_matrix().judged for each in pins):
            self.notes.append(note)

    def add_project(self, name: object, version: object, file: str) -> None:
        folder = os.path.realpath(os.path.dirname(file))
        if name and isinstance(name, str):
            self.projects.setdefault(folder, name_of(name))
        if version and isinstance(version, str):
            self.project_versions.setdefault(folder, version)


class Places:
    """Finds a value's line, for the parsers that keep none."""

    def __init__(self, text: str, file: str) -> None:
        self._text, self.file = text, file
        self._searches_left = 2000  # each may read the whole text

    def of(self, value: str) -> str:
        self._searches_left -= 1
        if self._searches_left > 0:
            for sought in (f'"{value}"', f"'{value}'", f" {value}\n", value):
                if (at := self._text.find(sought)) >= 0:
                    return f"{self.file}:{self._text.count(chr(10), 0, at + 1) + 1}"
        return self.file


def name_of(text: str) -> str:
    name = canonicalize_name(text)
    return _CONDA_NAMES.get(name, name)


def matters(name: str) -> bool:
    return name == "python" or name in load_releases()


def pin(name: str, specifier: str, where: str) -> Pin | None:
    """Other packages may have versions that are not Python's kind, and count as unpinned."""
    try:
        return Pin(name_of(name), SpecifierSet(specifier), where)
    except InvalidSpecifier:
        if matters(name_of(name)):
            raise InputError(where, f"{excerpt(specifier)!r} is not a version of {excerpt(name)}") from None
        return Pin(name_of(name), SpecifierSet(), where)


def index(option: str, url: str, file: str) -> Index:
    """As with pip, a relative path is meant from the file's folder if it is there."""
    if path := _local_path(url, file):
        is_here = not os.path.exists(path) and os.path.exists(url)
        return Index(option, os.path.abspath(url if is_here else path))
    return Index(option, url)


def from_index(name: str, index: Index, where: str) -> Pin:
    return Pin(name_of(name), SpecifierSet(), where, indexes=(index,))


def _local_path(location: str, where: str) -> str:
    location = os.path.expandvars(_OWN_FOLDER.sub(".", location))
    if re.match("file://", location, re.IGNORECASE):
        location = unquote(re.sub(r"(?i)^file://(localhost)?", "", location))
    elif not location or re.match(r"[\w+]+://|git[+@]|\$", location):
        return ""
    written = re.sub(r"(?i)^file:|\[[^]]*\]$|#.*", "", location).replace("\\", "/")
    folder = os.path.dirname(re.sub(r":\d+$", "", where))
    return os.path.normpath(os.path.join(folder, os.path.expanduser(written.replace("\0", ""))))


def marker(text: str, where: str) -> Marker:
    try:
        return Marker(text[:_LONGEST_REQUIREMENT])
    except (ValueError, RecursionError):
        raise InputError(where, f"{excerpt(text)!r} is not an environment marker") from None


def requirement(text: str, where: str) -> Pin | None:
    """A requirement as the standards write it, or a bare URL or path."""
    text = text.replace("{root:uri}", "file:///${PROJECT_ROOT}")  # Hatch's spelling
    if (
        "://" not in text
        and (mended := _WILDCARD.sub(r"\1", text[:_LONGEST_REQUIREMENT])) != text[:_LONGEST_REQUIREMENT]
    ):
        found = requirement(mended, where)
        note = f"{where}: {excerpt(text)} is read as {excerpt(mended)}. New installers refuse a * after < or >."
        return found and found._replace(note=note)
    try:
        if len(text) > _LONGEST_REQUIREMENT:
            raise ValueError("too long")
        if re.match(r"[\w+]+://|git[+@]|[./~\\]|\$\{|file:|[A-Za-z]:\\|[\w.+-]+(/|\.whl$|\.tar\.gz$)", text):
            location, _, condition = text.partition("; ")
            found = from_source("", location.strip(), where)
            return found._replace(marker=marker(condition, where)) if found and condition else found
        url = re.search(
            r"^[^;@]*@\s*(\S*[^\s;])(?=;?(?:\s|$))", text
        )  # an old packaging refuses many that installers take
        parsed = Requirement(f"{text[: url.start(1)]}https://host {text[url.end() :]}" if url else text)
    except (ValueError, RecursionError):
        legacy = re.fullmatch(
            r"([\w.-]+)(\[[\w, .-]*\])?\s*[<>=!~]=?\s*\d[\w.*+,<>=!~ -]*", text[:_LONGEST_REQUIREMENT]
        )
        if legacy and not matters(name_of(legacy[1])):  # older pips took versions such as 2013b
            return pin(legacy[1], "", where)
        raise InputError(where, f"{excerpt(text)!r} is not a requirement") from None
    found = from_source(parsed.name, url[1], where) if url else pin(parsed.name, str(parsed.specifier), where)
    return found and found._replace(marker=parsed.marker, extras=frozenset(map(str.lower, parsed.extras)))


def from_source(name: str, location: str, where: str) -> Pin | None:
    """An archive has its version in its name. A branch, a tag or a folder can hold any."""
    path = unquote(re.split("[#?]", location)[0]).replace("\\", "/").rstrip("/")
    archive = _ARCHIVE.fullmatch(path.rpartition("/")[2][:255])
    if archive and "/archive/" not in path:
        found = pin(name or archive[1], f"=={archive[2]}", where)
        return found and found._replace(location=location)
    egg = re.search(r"[#&]egg=([\w.-]+)", location)
    parts = [name_of(re.split(r"\.git\b|[@\[]", part)[0]) for part in reversed(path.split("/"))]
    named = parts[:1] if "://" not in path else parts
    name = name or (egg[1] if egg else next((each for each in named if each in load_releases()), ""))
    shown = hidden(location).partition("?")[0]
    return Pin(name_of(name), SpecifierSet(), where, source=shown, location=location) if location else None
