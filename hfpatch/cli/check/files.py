"""Finds a project's files, reads them as people save them, and hands each to its reader."""

from __future__ import annotations

import functools
import glob
import os
import re
from typing import Collection, Sequence

from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _text
from hfpatch.cli._text import InputError
from hfpatch.cli.check import conda, lines, model, setup_cfg, toml_files
from hfpatch.cli.check.model import Reading

MOST_MEGABYTES = 10  # for all files together. The largest locks have two or three.
_DEEPEST = 50

_IN_A_FOLDER = (
    *("uv.lock", "poetry.lock", "requirements.txt", "pyproject.toml", "setup.cfg", "environment.yml"),
    *("environment.yaml", "requirements*.txt", "requirements*.in", "requirements/*.txt"),
)
_INSTEAD_OF_SETUP_PY = (
    "a setup.py is a program, and hfpatch never runs it. "
    "Pass the requirements file that it reads, or install it and run: pip freeze | hfpatch check -"
)
_TYPED = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}
_PROMPT = r"(?:.{0,300}[$%>#\u276f\u279c] ?|[!%])"
_LISTER = r"(?:uv |pip|conda|mamba|micromamba).*\b(?:freeze|list|export)\b"
_COMMAND = rf"(?:\S*python\S* -m |\S*[/\\])?(?:{_LISTER}|(?:cat|type) \S).*"
_PASTED = re.compile(rf"{_PROMPT}?{_COMMAND}|```\w*|(?:.*[@:/~].*)?\$|(?:\(\S+\) )?(?:PS )?[A-Z]:\\.*>|\S+@\S+ .* %")


def read(paths: Sequence[str], extras: Collection[str] = ()) -> Reading:
    reader = _Reader({model.name_of(each) for each in extras})
    for path in paths:
        if os.path.isdir(path):
            reader.folder(path)
        else:
            reader.file(path, constraint=len(paths) > 1 and "constraint" in os.path.basename(path).lower())
    for extra in sorted(reader.extras - reader.reading.groups):
        raise InputError(", ".join(reader.reading.files), f"there is no optional group {extra!r}")
    return reader.reading


class _Reader:
    def __init__(self, extras: set[str]) -> None:
        self.reading, self.extras = Reading(), extras
        self._bytes_left = MOST_MEGABYTES * 2**20
        self._open: list[str] = []
        self._done: set[tuple[str, bool]] = set()

    def folder(self, path: str) -> None:
        """Its files are alternatives, so the first that names one of the libraries is taken."""
        patterns = (os.path.join(glob.escape(path), name) for name in _IN_A_FOLDER)
        found = list(dict.fromkeys(file for each in patterns for file in sorted(glob.glob(each)) if _has_content(file)))

        def names_a_library(file: str) -> bool:
            trial = _Reader(self.extras)
            trial.file(file)
            libraries = [name for name, row in load_matrix().libraries.items() if row.modules or row.companions]
            return any(pin.name in libraries for pin in trial.reading.pins)

        chosen = found[0] if len(found) == 1 else next(filter(names_a_library, found), None)
        setup_py = os.path.join(path, "setup.py")
        if not found and not os.path.exists(setup_py):
            raise InputError(path, f"this folder has none of {', '.join(_IN_A_FOLDER[:6])}")
        if os.path.exists(setup_py) and not (chosen and names_a_library(chosen)):
            raise InputError(setup_py, _INSTEAD_OF_SETUP_PY)
        self.file(chosen or found[0])
        if others := [file for file in found if file not in self.reading.files]:
            self.reading.notes.append(f"Not judged: {', '.join(others)}. Name one to have it judged.")

    def file(self, path: str, constraint: bool = False) -> None:
        name, real = _text.label(path), os.path.realpath(path)
        if (real, constraint) in self._done:
            return
        if path.lower().endswith(".py"):
            raise InputError(name, _INSTEAD_OF_SETUP_PY)
        text = self._load(path)
        if not text.strip() and not self._open:
            raise InputError(name, "it is empty")
        self.reading.files.append(name)
        self._open.append(real)
        include = functools.partial(self._include, os.path.dirname(path))
        form = _form(path, text)
        if form == "toml":
            toml_files.read(text, name, self.reading, include, self.extras)
        elif form == "cfg":
            setup_cfg.read(text, name, self.reading, include, self.extras)
        elif form == "yaml":
            conda.read(text, name, self.reading, include)
        else:
            lines.read(text, name, self.reading, include, constraint)
        self._done.add((self._open.pop(), constraint))

    def _include(self, folder: str, path: str, where: str, constraint: bool) -> None:
        if re.match(r"https?://", path):
            self.reading.notes.append(f"{where} includes a URL, which is not fetched: its pins cannot be known.")
            return
        path = os.path.join(folder or os.curdir, re.sub("^file:(//)?", "", path).replace("\\", "/"))
        if "\0" in path or not os.path.isfile(path):
            raise InputError(where, f"the included file {_text.excerpt(path, 200)} does not exist")
        if os.path.realpath(path) in self._open:
            raise InputError(where, f"including {os.path.normpath(path)} makes a cycle")
        if len(self._open) >= _DEEPEST:
            raise InputError(where, f"includes are nested more than {_DEEPEST} deep")
        self.file(path[2:] if path.startswith("./") and path != "./-" else path, constraint)

    def _load(self, path: str) -> str:
        with _text.opened(path) as file:
            data = file.read(self._bytes_left + 1)
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise InputError(_text.label(path), f"this is over the limit of {MOST_MEGABYTES} MB")
        text = _text.decoder_for(data).decode(data, final=True)
        _text.refuse_binary(text, path)
        text = _text.TERMINAL_CODES.sub("", text).translate(_TYPED)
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


def _has_content(file: str) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0


def _form(path: str, text: str) -> str:
    suffix = path.lower().rpartition(".")[2]
    if suffix in ("toml", "cfg", "yml", "yaml"):
        return suffix.replace("yml", "yaml")
    for form, sign in (
        ("cfg", r"\[options[\].]"),
        ("toml", r"\[(\[package\]\]|project\]|tool\.|build-system\])"),
        ("yaml", r"dependencies:"),
    ):
        if re.search(f"^{sign}", text, re.MULTILINE):
            return form
    return "toml" if os.path.basename(path).lower() in ("uv.lock", "poetry.lock") else "lines"
