"""Finds a project's files, reads them as people save them, and hands each to its reader."""

from __future__ import annotations

import configparser
import contextlib
import functools
import glob
import os
import re
from pathlib import Path
from typing import Collection, Sequence

from packaging.specifiers import SpecifierSet

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.removed import LIBRARIES
from hfpatch.project import code, model, reach, sequence, user_text
from hfpatch.project.formats import commands, conda, documents, lines, pipenv, pixi, setup_cfg, setup_py, toml_files
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError, some

MOST_MEGABYTES = 10  # for all files together. The largest locks have two or three.
_DEEPEST = 50

_LOCKS = ("uv.lock", "poetry.lock", "Pipfile.lock", "pylock.toml", "pdm.lock", "pixi.lock")
_READMES = ("README.md", "readme.md", "Readme.md", "README.rst", "README.txt", "README", "INSTALL.md", "install.md")
_IN_A_FOLDER = (
    *(*_LOCKS, "requirements.txt", "pyproject.toml", "setup.cfg", "environment.yml", "environment.yaml", "Pipfile"),
    *("pixi.toml", "pylock.*.toml", "requirement*.txt", "requirement*.in", "setup.py", "env*.y*ml", "conda*.y*ml"),
    *("*requirement*.txt", "requirements/*.txt", "requirements/*/*.txt", "Dockerfile*", "*.[Dd]ockerfile"),
)
_FURTHER_DOWN = ("*/requirement*.txt", "*/environment.y*ml", "*/*/requirement*.txt")
_OTHERS = ("docker/Dockerfile*", "install*.sh", "setup*.sh")
_MOST_SCRIPTS = 20  # that are searched for what to install
_BESIDE_THE_CODE = re.compile(r"requirements?|reqs|docker|envs?|conda")  # folders that hold only such files
_SETTINGS = ("uv.toml", "pyproject.toml", "Pipfile", "pixi.toml", "pip.conf")
USUAL_NAMES = tuple(dict.fromkeys(each for each in (*_IN_A_FOLDER, *_READMES, *_SETTINGS) if "*" not in each))
_TYPED = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}
_PROMPT = r"(?:.{0,300}[$%>#\u276f\u279c] ?|[!%])"
_LISTER = r"(?:uv |pip|conda|mamba|micromamba).*\b(?:freeze|list|export)\b"
_COMMAND = rf"(?:\S*python\S* -m |\S*[/\\])?(?:{_LISTER}|(?:cat|type) \S).*"
_PASTED = re.compile(rf"{_PROMPT}?{_COMMAND}|```\w*|(?:.*[@:/~].*)?\$|(?:\(\S+\) )?(?:PS )?[A-Z]:\\.*>|\S+@\S+ .* %")


def read(paths: Sequence[str], extras: Collection[str] = (), to_lock: bool = False) -> Reading:
    """A script stands for its project's files. Code with no such file stands for the libraries that it imports.

    With `to_lock`, the project's other files also say where its packages come from.
    """
    reader = _Reader({model.name_of(each) for each in extras})
    reading = reader.reading
    scripts = [each for each in paths if _is_script(each)]
    for path in (each for each in paths if each not in scripts):
        if os.path.isdir(path):
            reader.folder(path)
        else:
            reader.file(path, constraint=len(paths) > 1 and "constraint" in os.path.basename(path).lower())
        reading.folders += [] if path == user_text.STANDARD_INPUT else [_folder_of(path)]
    for path in map(os.path.normpath, scripts):
        reader.script(path, has_files=len(scripts) < len(paths))
    reading.folders = list(dict.fromkeys(reading.folders))
    for folder in (reading.folders or [os.curdir]) * to_lock:
        reader.settings_around(folder)
    reader.local_projects()
    sequence.settle(reading)
    if left := [file for file in reader.alternatives if file not in reading.files]:
        reading.notes.insert(0, f"Not judged: {some(left, 5)}. Name one to have it judged.")
    for extra in sorted(reader.extras - reading.groups):
        raise InputError(", ".join(reading.files), f"there is no optional group {extra!r}")
    return reading


class _Reader:
    def __init__(self, extras: set[str]) -> None:
        self.reading, self.extras = Reading(), extras
        self._bytes_left = MOST_MEGABYTES * 2**20
        self.alternatives: list[str] = []  # all that the folders hold
        self._open: list[str] = []
        self._done: set[tuple[str, bool]] = set()
        self._expanded: set[tuple[str, str, frozenset[str]]] = set()
        self._trial = functools.lru_cache(maxsize=None)(self._read_alone)

    def script(self, path: str, has_files: bool) -> None:
        """Its own metadata, or else the files of the nearest folder above it that has any."""
        self.reading.scripts.append(path)
        above = _folders_above(path)
        if not has_files and self._trial(path).pins:
            self.file(path)
        elif not has_files:
            folder, file = _root_among(above), ""
            for each in above:
                found = self._choose(each, _FURTHER_DOWN * (each == above[0]))
                is_it = found and self._names(found) & _libraries("modules")
                folder, file = (each, found) if is_it or (found and not file) else (folder, file)
                if is_it:
                    break
            self.reading.folders.append(folder)
            if file:
                self._take(folder, file)
            else:
                self._imports_of(path, code.Code([folder], [], [path]))
            return
        self.reading.folders += [_root_among(above)]

    def folder(self, path: str) -> None:
        file = self._choose(path, _FURTHER_DOWN)
        if not (file and self._names(file) & _libraries("modules")):
            patterns = (os.path.join(glob.escape(path), each) for each in ("*.py", "*.ipynb", "*/*.ipynb"))
            scripts = [os.path.normpath(it) for each in patterns for it in sorted(glob.glob(each))[:_MOST_SCRIPTS]]
            declaring = [each for each in scripts if _is_script(each) and self._may_name(each)]
            # Beside scripts, a notebook is mostly a demo.
            is_alone = not any(each.endswith(".py") for each in scripts)
            chosen = (it for it in declaring if is_alone or it.endswith(".py") or self._pinned(it))
            file = next((each for each in chosen if self._names(each) & _libraries("modules")), file)
            self.reading.scripts += [file] * (file in declaring)
            self.alternatives += declaring
        if file:
            self._take(path, file)
            return
        try:
            self._imports_of(path, code.Code([os.path.normpath(path)], []))
        except InputError:
            if not requirement_files(path):
                raise
            self._take(path, max(requirement_files(path), key=lambda each: each.endswith("setup.py")))

    def _take(self, folder: str, file: str) -> None:
        before = len(self.reading.files)
        self.file(file)
        self.local_projects()
        if _form(file, "") == "readme" and len(self.reading.files) > before + 1:  # it changes long after they do
            self.reading.files.remove(file)
            self.reading.notes.append(f"{file} says which files to install.")
        self.alternatives += requirement_files(folder)

    def _imports_of(self, path: str, project: code.Code) -> None:
        if project.scripts:
            imported = {each.name for each in reach.follow(project, path).uses if each.is_import}
        else:
            imported = {each.module for each in project.imports(LIBRARIES, 2**19)}
        names = {model.name_of(each.partition(".")[0]) for each in imported} & load_matrix().libraries.keys()
        if names.isdisjoint(map(model.name_of, LIBRARIES)) and not project.scripts:
            files = "uv.lock, requirements.txt, pyproject.toml, environment.yml, a README that installs anything"
            raise InputError(path, f"this folder has none of {files}, or code that imports the libraries")
        # Trainer needs accelerate, and with no file of requirements nobody can be blamed for leaving it out.
        for name in sorted(names | ({"accelerate"} if names & _libraries("companions") else set())):
            self.reading.add(model.pin(name, "", path))
        self.reading.files.append(path)
        self.reading.is_implied = True
        self.alternatives += requirement_files(path) if os.path.isdir(path) else []

    def _choose(self, folder: str, below: Sequence[str]) -> str:
        """Its files are alternatives: the first that names one of the libraries, or those that the README installs."""
        found = _matching(folder, (*_IN_A_FOLDER, *_OTHERS))
        readmes = [each for each in _matching(folder, _READMES) if self._may_name(each)]
        ordered = [*found, *readmes, *_matching(folder, below)]
        wanted = (_libraries("companions"), _libraries("modules"))
        chosen = next((file for names in wanted for file in ordered if self._names(file) & names), "")
        for readme in readmes if chosen and chosen not in readmes and not self._trial(chosen).complete else ():
            told, plain = self._trial(readme), self._trial(chosen)
            is_instead = any(each.endswith(".txt") and each != readme for each in told.files)
            own_copies = {pin.name for pin in told.pins if pin.path} & wanted[0]
            is_instead |= bool(own_copies - self._names(chosen))
            if (chosen in told.files or is_instead) and self._names(readme) >= self._names(chosen) & wanted[0]:
                return readme if set(map(str, told.pins)) != set(map(str, plain.pins)) else chosen
        return chosen or next((each for each in ordered if each not in readmes and self._names(each)), "")

    def _names(self, file: str) -> set[str]:
        is_meant = re.search("requirement|lock", os.path.basename(file)) or os.path.basename(file) in USUAL_NAMES
        found = self._trial(file) if is_meant or self._may_name(file) else Reading()
        return {pin.name for pin in found.pins} | (set() if _form(file, "") == "readme" else found.optional)

    def _pinned(self, file: str) -> list[str]:
        return [pin.name for pin in self._trial(file).pins if pin.specifier and pin.name in _libraries("modules")]

    def _may_name(self, file: str) -> bool:
        """A file that is there for another purpose stops nothing."""
        try:
            return bool(self._trial(file).pins)
        except InputError as error:
            self.reading.notes.append(f"Not read: {error}")
            return False

    def _read_alone(self, file: str) -> Reading:
        trial = _Reader(self.extras)
        try:
            trial.file(file)
            trial.local_projects()
        except setup_py.NotLiteral:
            return Reading()
        return trial.reading

    def settings_around(self, folder: str) -> None:
        """Those of the folder, and as uv does, those of a workspace or a uv.toml above it."""
        files = [os.path.normpath(os.path.join(folder, name)) for name in _SETTINGS]
        above = [os.path.relpath(each / name) for each in Path(folder).resolve().parents for name in _SETTINGS[:2]]
        for file in filter(_has_content, files + above):
            text, trial = self._load(file), _Reader(self.extras)
            sign = r"tool\.uv" + "|source|index|links|path *=|git *=|url *=" * (file in files)
            is_meant = re.search(sign, text) or file.endswith("uv.toml")
            if not is_meant or (os.path.realpath(file), False) in self._done:
                continue
            if file.endswith("pip.conf"):
                _pip_conf(text, file, trial.reading)
            else:
                trial.file(file)
            found, reading = trial.reading, self.reading
            reading.index_options[:0] = found.index_options
            reading.named_indexes = {**found.named_indexes, **reading.named_indexes}
            reading.first_index |= found.first_index
            reading.day = reading.day or found.day
            reading.pins += [each for each in found.pins if each.constraint]
            # The file that was chosen may well take a library's release in place of its branch.
            reading.origins += [
                each
                for each in (*found.origins, *found.pins)
                if each.indexes or (each.location and (each.name in reading.members or not model.matters(each.name)))
            ]

    def local_projects(self) -> None:
        """`-e .` and its like stand for what that folder's own files ask for."""
        reading, seen = self.reading, self._expanded
        while True:
            asked = {pin.name: pin for pin in reading.pins if not pin.constraint}
            placed = {pin.name for pin in reading.pins if pin.location}
            reading.pins += [
                each._replace(extras=asked[each.name].extras, marker=each.marker or asked[each.name].marker)
                for each in reading.origins
                if each.location and each.name in asked and each.name not in placed
            ]
            local = {(it.path, it.location, it.extras): it for it in (*reading.unnamed, *reading.pins) if it.path}
            if seen.issuperset(local):
                return
            for pin in [pin for key, pin in local.items() if key not in seen and not pin.command.alone]:
                self._local_project(pin)
            seen.update(local)

    def _local_project(self, pin: model.Pin) -> None:
        extras = {*pin.location.rstrip("]").partition("[")[2].split(","), *pin.extras}
        for name in ("pyproject.toml", "setup.cfg", "setup.py"):
            if _has_content(file := os.path.normpath(os.path.join(pin.path, name))):
                asked, self.extras = self.extras, self.extras | set(map(model.name_of, extras))
                first = len(self.reading.pins)
                if extras - {""}:  # it may have been read without them
                    self._done.discard((os.path.realpath(file), False))
                with contextlib.suppress(setup_py.NotLiteral):  # it stays among the unknown packages
                    self.file(file)
                    self.reading.expanded.add(os.path.realpath(pin.path))
                self.extras = asked
                command = pin.command._replace(upgrades=False)
                self.reading.pins[first:] = [each._replace(command=command) for each in self.reading.pins[first:]]
        self._as_a_release(pin)

    def _as_a_release(self, pin: model.Pin) -> None:
        """A copy of a library counts as the release that it says it is, as it does in `pip list`."""
        reading, folder = self.reading, os.path.realpath(pin.path)
        name, version = reading.projects.get(folder, ""), reading.project_versions.get(folder)
        if name in _libraries("companions") and version in load_releases()[name] and pin.source:
            reading.pins = [each for each in reading.pins if each is not pin]
            reading.unnamed = [each for each in reading.unnamed if each is not pin]
            reading.add(pin._replace(name=name, specifier=SpecifierSet(f"=={version}"), source=""))
            of_its_extras = re.compile(rf"The optional group \S+ of {re.escape(os.path.join(pin.path, ''))}")
            reading.notes[:] = [each for each in reading.notes if not of_its_extras.match(each)]
            reading.notes.append(f"{pin.path} is judged as {name} {version}. What was changed in it is not seen.")

    def file(self, path: str, constraint: bool = False) -> None:
        name, real = user_text.label(path), os.path.realpath(path)
        if (real, constraint) in self._done:
            return
        text = self._load(path)
        if not text.strip() and not self._open and not _is_script(path):
            raise InputError(name, "it is empty")
        self.reading.files += [name] * (name not in self.reading.files)
        self._open.append(real)
        try:
            self._hand_on(path, text, constraint)
        finally:
            self._done.add((self._open.pop(), constraint))

    def _hand_on(self, path: str, text: str, constraint: bool) -> None:
        name, form = user_text.label(path), _form(path, text)
        include = functools.partial(self._include, os.path.dirname(path))
        if form == "script":
            if metadata := documents.inline_metadata(text):
                toml_files.read(metadata, name, self.reading, include, self.extras)
        elif form == "ipynb":
            documents.read_notebook(text, name, self.reading, include)
        elif form == "readme":
            documents.read_readme(text, name, self.reading, include)
        elif form == "pixi":
            pixi.read_lock(text, name, self.reading, self.extras)
        elif form == "py":
            setup_py.read(text, name, self.reading, include, self.extras)
        elif form == "commands":
            commands.read(text, name, self.reading, include)
        elif form == "json":
            pipenv.read_lock(text, name, self.reading, self.extras)
        elif form == "toml":
            toml_files.read(text, name, self.reading, include, self.extras)
        elif form == "cfg":
            setup_cfg.read(text, name, self.reading, include, self.extras)
        elif form == "yaml":
            conda.read(text, name, self.reading, include)
        else:
            lines.read(text, name, self.reading, include, constraint)

    def _include(self, folder: str, path: str, where: str, constraint: bool) -> None:
        if re.match(r"https?://", path):
            self.reading.unread(f"{where} includes a URL, which is not fetched: its pins cannot be known.")
            return
        path = os.path.join(folder or os.curdir, re.sub("^file:(//)?", "", path).replace("\\", "/"))
        if "\0" in path or not os.path.isfile(path):
            raise InputError(where, f"the included file {user_text.excerpt(path, 200)} does not exist")
        if os.path.realpath(path) in self._open:
            raise InputError(where, f"including {os.path.normpath(path)} makes a cycle")
        if len(self._open) >= _DEEPEST:
            raise InputError(where, f"includes are nested more than {_DEEPEST} deep")
        self.file(path[2:] if path.startswith("./") and path != "./-" else path, constraint)

    def _load(self, path: str) -> str:
        with user_text.opened(path) as file:
            data = file.read(self._bytes_left + 1)
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise InputError(user_text.label(path), f"this is over the limit of {MOST_MEGABYTES} MB")
        text = user_text.decoder_for(data).decode(data, final=True)
        user_text.refuse_binary(text, path)
        text = user_text.TERMINAL_CODES.sub("", text).translate(_TYPED)
        rows = re.split(r"\r*\n|\r", text)
        # What was copied along with a command's output. The lines stay, so that their numbers do.
        for order in (range(len(rows)), reversed(range(len(rows)))):
            for at in order:
                row = rows[at].strip()
                if len(row) < 500 and _PASTED.fullmatch(row) and " #" not in row:
                    rows[at] = ""
                elif row and not row.startswith("#"):
                    break
        return "\n".join(rows)


def _pip_conf(text: str, file: str, reading: Reading) -> None:
    """pip does not read it there by itself, so its main index is only one more."""
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text)
    except configparser.Error:
        raise InputError(file, "not a valid pip.conf") from None
    for key, option in (("index-url", model.EXTRA), ("extra-index-url", model.EXTRA), ("find-links", model.LINKS)):
        urls = (url for section in parser.values() for url in section.get(key, "").split())
        reading.index_options += [model.index(option, url, file) for url in urls]


def requirement_files(folder: str) -> list[str]:
    return _matching(folder, (*_IN_A_FOLDER, *_OTHERS, *_FURTHER_DOWN))


def _matching(folder: str, names: Sequence[str]) -> list[str]:
    patterns = (os.path.join(glob.escape(folder), name) for name in names)
    matches = (os.path.normpath(file) for each in patterns for file in sorted(glob.glob(each)))
    return list(dict.fromkeys(filter(_has_content, matches)))


def _libraries(field: str) -> set[str]:
    return {name for name, row in load_matrix().libraries.items() if getattr(row, field)}


def _is_script(path: str) -> bool:
    return path.endswith(tuple(code.SUFFIXES)) and os.path.basename(path) != "setup.py" and os.path.isfile(path)


def _folders_above(script: str) -> list[str]:
    """Its own first, up to the top of its repository."""
    found = [os.path.dirname(script) or os.curdir]
    while not os.path.exists(os.path.join(found[-1], ".git")) and not code.holds_many_projects(found[-1]):
        above = os.path.normpath(os.path.join(found[-1], os.pardir))
        if code.holds_many_projects(above) or os.path.realpath(above) == os.path.realpath(found[-1]):
            break
        found.append(above)
    return found


def _root_among(folders: list[str]) -> str:
    is_top = os.path.exists(os.path.join(folders[-1], ".git"))
    return folders[-1] if is_top else os.curdir if os.curdir in folders else folders[0]


def _folder_of(path: str) -> str:
    """Where the code lies that a file of requirements is for."""
    if os.path.isdir(path):
        return os.path.normpath(path)
    parts = os.path.dirname(os.path.normpath(path)).split(os.sep)
    end = next((at for at in (-2, -1) if len(parts) >= -at and _BESIDE_THE_CODE.fullmatch(parts[at])), None)
    return os.sep.join(parts[:end]) or os.curdir


def _has_content(file: str) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0


def _form(path: str, text: str) -> str:
    name = os.path.basename(path).lower()
    suffix = name.rpartition(".")[2]
    if suffix == "py" and name != "setup.py":
        return "script"
    if suffix in ("md", "rst") or name in ("readme", "readme.txt"):
        return "readme"
    if suffix in ("toml", "cfg", "yml", "yaml", "py", "ipynb"):
        return suffix.replace("yml", "yaml")
    if suffix == "sh" or (name.startswith(("dockerfile", "containerfile")) or suffix == "dockerfile"):
        return "commands"
    for form, sign in (
        ("toml", r"\[\[packages?\]\]|lock-version ="),
        ("cfg", r"\[options[\].]"),
        ("toml", r"\[(project\]|tool\.|build-system\]|packages\]|(pypi-)?dependencies\])"),
        ("json", r"\A\s*\{"),
        ("commands", r"FROM \S+:"),
        ("pixi", r"environments:"),
        ("yaml", r"dependencies:"),
    ):
        if re.search(f"^{sign}", text, re.MULTILINE):
            return form
    return "toml" if name in ("uv.lock", "poetry.lock", "pdm.lock", "pipfile") else "lines"
