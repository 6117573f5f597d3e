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

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.removed import LIBRARIES
from hfpatch.project import code, model, user_text
from hfpatch.project.formats import commands, conda, lines, pipenv, setup_cfg, setup_py, toml_files
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError

MOST_MEGABYTES = 10  # for all files together. The largest locks have two or three.
_DEEPEST = 50

_IN_A_FOLDER = (
    *("uv.lock", "poetry.lock", "Pipfile.lock", "requirements.txt", "pyproject.toml", "setup.cfg", "environment.yml"),
    *("environment.yaml", "Pipfile", "pixi.toml", "requirement*.txt", "requirement*.in", "setup.py", "env*.y*ml"),
    *(
        "conda*.y*ml",
        "*requirement*.txt",
        "requirements/*.txt",
        "requirements/*/*.txt",
        "Dockerfile*",
        "*.[Dd]ockerfile",
    ),
    *("*/requirement*.txt", "*/environment.y*ml", "*/*/requirement*.txt", "docker/Dockerfile*", "install*.sh"),
)
_BESIDE_THE_CODE = re.compile(r"requirements?|reqs|docker|envs?|conda")  # folders that hold only such files
_SETTINGS = ("uv.toml", "pyproject.toml", "Pipfile", "pixi.toml", "pip.conf")
USUAL_NAMES = tuple(dict.fromkeys(each for each in (*_IN_A_FOLDER, *_SETTINGS) if "*" not in each))
_TYPED = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}
_PROMPT = r"(?:.{0,300}[$%>#\u276f\u279c] ?|[!%])"
_LISTER = r"(?:uv |pip|conda|mamba|micromamba).*\b(?:freeze|list|export)\b"
_COMMAND = rf"(?:\S*python\S* -m |\S*[/\\])?(?:{_LISTER}|(?:cat|type) \S).*"
_PASTED = re.compile(rf"{_PROMPT}?{_COMMAND}|```\w*|(?:.*[@:/~].*)?\$|(?:\(\S+\) )?(?:PS )?[A-Z]:\\.*>|\S+@\S+ .* %")


def read(
    paths: Sequence[str], extras: Collection[str] = (), takes_code: bool = False, to_lock: bool = False
) -> Reading:
    """With `takes_code`, a script or a folder of code stands for the newest releases of what it imports.

    With `to_lock`, the project's other files also say where its packages come from.
    """
    reader = _Reader({model.name_of(each) for each in extras})
    for path in paths:
        if takes_code and reader.code_alone(path):
            continue
        if os.path.isdir(path):
            reader.folder(path)
        else:
            reader.file(path, constraint=len(paths) > 1 and "constraint" in os.path.basename(path).lower())
        reader.reading.folders += [] if path == user_text.STANDARD_INPUT else [_folder_of(path)]
    reader.reading.folders = list(dict.fromkeys(reader.reading.folders))
    for folder in (reader.reading.folders or [os.curdir]) * to_lock:
        reader.settings_around(folder)
    reader.local_projects()
    if left := [file for file in reader.alternatives if file not in reader.reading.files]:
        more = f" and {len(left) - 5} more" * (len(left) > 5)
        reader.reading.notes.insert(0, f"Not judged: {', '.join(left[:5])}{more}. Name one to have it judged.")
    for extra in sorted(reader.extras - reader.reading.groups):
        raise InputError(", ".join(reader.reading.files), f"there is no optional group {extra!r}")
    return reader.reading


class _Reader:
    def __init__(self, extras: set[str]) -> None:
        self.reading, self.extras = Reading(), extras
        self._bytes_left = MOST_MEGABYTES * 2**20
        self.alternatives: list[str] = []  # all that the folders hold
        self._open: list[str] = []
        self._done: set[tuple[str, bool]] = set()

    def code_alone(self, path: str) -> bool:
        """Whether it is that, and imports one of the libraries."""
        is_script = path.endswith(".py") and os.path.basename(path) != "setup.py" and os.path.isfile(path)
        if not is_script and not (os.path.isdir(path) and not requirement_files(path)):
            return False
        folders, scripts = ([], [path]) if is_script else ([os.path.normpath(path)], [])
        imported = {each.module.partition(".")[0] for each in code.Code(folders, [], scripts).imports(LIBRARIES)}
        if imported.isdisjoint(LIBRARIES):
            return False
        # Trainer needs accelerate, and with no file of requirements nobody can be blamed for leaving it out.
        for name in sorted({"accelerate", *set(map(model.name_of, imported)) & load_matrix().libraries.keys()}):
            self.reading.add(model.pin(name, "", path))
        self.reading.files.append(path)
        self.reading.folders += folders
        self.reading.scripts += scripts
        return True

    def folder(self, path: str) -> None:
        """Its files are alternatives, so the first that names one of the libraries is taken."""
        found = requirement_files(path)
        if not found:
            raise InputError(path, f"this folder has none of {', '.join(_IN_A_FOLDER[:7])}")
        programs: list[InputError] = []

        @functools.lru_cache(maxsize=None)
        def named_in(file: str) -> set[str]:
            trial = _Reader(self.extras)
            try:
                trial.file(file)
            except setup_py.NotLiteral as error:
                programs.append(error)
            return {pin.name for pin in trial.reading.pins} | trial.reading.optional

        rows = load_matrix().libraries.items()
        main, others = ({name for name, row in rows if getattr(row, field)} for field in ("companions", "modules"))
        chosen = next((file for wanted in (main, others) for file in found if named_in(file) & wanted), None)
        chosen = chosen or next(filter(named_in, found), None)
        if programs and not chosen:
            raise programs[0]
        self.file(chosen or found[0])
        self.alternatives += found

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
            reading.pins += [each for each in found.pins if each.constraint]
            # The file that was chosen may well take a library's release in place of its branch.
            reading.origins += [
                each
                for each in (*found.origins, *found.pins)
                if each.indexes or (each.location and (each.name in reading.members or not model.matters(each.name)))
            ]

    def local_projects(self) -> None:
        """`-e .` and its like stand for what that folder's own files ask for."""
        reading, seen = self.reading, set()
        while True:
            asked = {pin.name: pin for pin in reading.pins if not pin.constraint}
            placed = {pin.name for pin in reading.pins if pin.location}
            reading.pins += [
                each._replace(extras=asked[each.name].extras, marker=each.marker or asked[each.name].marker)
                for each in reading.origins
                if each.location and each.name in asked and each.name not in placed
            ]
            waiting = [pin for pin in (*reading.unnamed, *reading.pins) if pin.path and id(pin) not in seen]
            if not waiting:
                return
            for pin in waiting:
                seen.add(id(pin))
                self._local_project(pin)

    def _local_project(self, pin: model.Pin) -> None:
        extras = {*pin.location.rstrip("]").partition("[")[2].split(","), *pin.extras}
        for name in ("pyproject.toml", "setup.cfg", "setup.py"):
            if _has_content(file := os.path.normpath(os.path.join(pin.path, name))):
                asked, self.extras = self.extras, self.extras | set(map(model.name_of, extras))
                with contextlib.suppress(setup_py.NotLiteral):  # it stays among the unknown packages
                    self.file(file)
                self.extras = asked

    def file(self, path: str, constraint: bool = False) -> None:
        name, real = user_text.label(path), os.path.realpath(path)
        if (real, constraint) in self._done:
            return
        text = self._load(path)
        if not text.strip() and not self._open:
            raise InputError(name, "it is empty")
        self.reading.files.append(name)
        self._open.append(real)
        try:
            self._hand_on(path, text, constraint)
        finally:
            self._done.add((self._open.pop(), constraint))

    def _hand_on(self, path: str, text: str, constraint: bool) -> None:
        name, form = user_text.label(path), _form(path, text)
        include = functools.partial(self._include, os.path.dirname(path))
        if form == "py":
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
            self.reading.notes.append(f"{where} includes a URL, which is not fetched: its pins cannot be known.")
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
    patterns = (os.path.join(glob.escape(folder), name) for name in _IN_A_FOLDER)
    matches = (os.path.normpath(file) for each in patterns for file in sorted(glob.glob(each)))
    return list(dict.fromkeys(filter(_has_content, matches)))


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
    suffix = path.lower().rpartition(".")[2]
    if suffix in ("toml", "cfg", "yml", "yaml", "py"):
        return suffix.replace("yml", "yaml")
    name = os.path.basename(path).lower()
    if suffix == "sh" or (name.startswith(("dockerfile", "containerfile")) or suffix == "dockerfile"):
        return "commands"
    for form, sign in (
        ("cfg", r"\[options[\].]"),
        ("toml", r"\[(\[package\]\]|project\]|tool\.|build-system\]|packages\]|(pypi-)?dependencies\])"),
        ("json", r"\A\s*\{"),
        ("commands", r"FROM \S+:"),
        ("yaml", r"dependencies:"),
    ):
        if re.search(f"^{sign}", text, re.MULTILINE):
            return form
    return "toml" if name in ("uv.lock", "poetry.lock", "pipfile") else "lines"
