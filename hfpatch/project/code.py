"""A project's own Python files and notebooks, and which modules are its own."""

from __future__ import annotations

import functools
import os
import re
import tempfile
from typing import Iterator, NamedTuple, Sequence

from hfpatch.catalog.removed import LIBRARIES
from hfpatch.project import source
from hfpatch.project.source import ATTRIBUTE, CONDITIONAL, IMPORT, MAIN, SURE, TOP, Source

MOST_FOLDERS, MOST_FILES = 3000, 3000
SUFFIXES = {".py": 2**20, ".ipynb": 10 * 2**20}  # with the size of the largest that is read

_NOT_THE_JOB = re.compile(
    r"\..*|tests?|docs?|build|dist|node_modules|site-packages|__pycache__|third[_-]?party|wandb|(setup|conftest|test_.*)\.py"
)
_OWN_REQUIREMENTS = ("requirements.txt", "pyvenv.cfg", "conda-meta")
_COPIED_WHOLE = ("transformers", "accelerate")  # their examples and converters import much that no job needs
_FOR_TRAINING = re.compile(r"train|fine_?tun|sft|main\.py|__init__", re.IGNORECASE)


class Use(NamedTuple):
    name: str  # `peft.LoraConfig`, `transformers.Trainer(tokenizer=)`, or `.attribute` of any object
    where: str
    level: int = SURE  # how sure it is that the line runs
    is_import: bool = False


class Import(NamedTuple):
    module: str
    where: str
    at_top: bool  # and not in a function


class Code:
    """The files below a project's folders. `notes` says what had to be left out."""

    def __init__(self, folders: Sequence[str], requirement_files: Sequence[str], scripts: Sequence[str] = ()) -> None:
        self.notes: list[str] = []
        self.scripts, self.folders = scripts, [each for each in folders if not holds_many_projects(each)]
        self.bytes_parsed = 0
        self._read_for = {os.path.realpath(os.path.dirname(each)) for each in requirement_files}
        self.source = functools.lru_cache(maxsize=500)(self._parse)
        self.module_in = functools.lru_cache(maxsize=None)(_module_in)
        self.defines = functools.lru_cache(maxsize=None)(self._defines)

    @property
    def is_empty(self) -> bool:
        return not self.files

    @functools.cached_property
    def files(self) -> list[str]:
        """Notebooks count only where there is nothing else, or if they are named."""
        found = list(self._files())
        found = [each for each in found if each.endswith(".py")] or found
        return list(dict.fromkeys([*self.scripts, *sorted(found, key=lambda file: not self.is_main(file))]))

    def is_main(self, file: str) -> bool:
        """Whether it lies at the top or is for training. The rest may be tools that few people run."""
        starts = [os.path.join(folder, "") * (folder != os.curdir) for folder in self.folders]
        paths = [file[len(each) :] for each in starts if file.startswith(each)]
        return file in self.scripts or any(os.sep not in path or _FOR_TRAINING.search(path) for path in paths)

    def imports(self, words: Sequence[str] = ("import",), most_bytes: float = float("inf")) -> Iterator[Import]:
        """Of other projects' modules, and made whatever is installed."""
        for file, found in self.sources(words, most_bytes):
            for scope, steps in found.scopes.items():
                for step, line in steps.items():
                    if step.kind == IMPORT and step.level < CONDITIONAL and not self.is_own(step.name, file):
                        yield Import(source.as_used(step), f"{file}:{line}", scope in (TOP, MAIN))

    def uses(self, words: Sequence[str], most_bytes: float = float("inf")) -> Iterator[Use]:
        """In the files that hold one of the words."""
        for file, found in self.sources(words, most_bytes):
            for step, line in (each for steps in found.scopes.values() for each in steps.items()):
                if step.kind == ATTRIBUTE or (step.is_imported and not self.is_own(step.name, file)):
                    yield Use(source.as_used(step), f"{file}:{line}", step.level, step.kind == IMPORT)

    def sources(self, words: Sequence[str], most_bytes: float = float("inf")) -> Iterator[tuple[str, Source]]:
        sought, limit = [word.encode() for word in words], self.bytes_parsed + most_bytes
        for file in self.files:
            if self.bytes_parsed > limit:
                self.notes.append(f"The project's code is large, and was read only up to {file}.")
                return
            if any(map(self.load(file).__contains__, sought)) and (found := self.source(file)):
                yield file, found

    def is_own(self, name: str, importer: str) -> bool:
        module = name.partition(".")[0]
        if not module:
            return True
        for place in (os.path.dirname(importer), *self.roots, *self._added_paths):
            if (found := self.module_in(place, module)).endswith(".py"):
                if module in LIBRARIES and (note := f"{module} is the project's own: {found}") not in self.notes:
                    self.notes.append(note)
                return True
        return False

    @functools.cached_property
    def roots(self) -> list[str]:
        """What installing the project, or `python -m`, puts on the path."""
        return [os.path.join(folder, below) for folder in self.folders for below in ("", "src")]

    def places_of(self, path: str, file: str) -> list[str]:
        """A relative entry of sys.path depends on where the script is started."""
        places = (os.path.join(start, path) for start in (*self.folders, os.path.dirname(file)))
        return list(dict.fromkeys(map(shortest, filter(os.path.isdir, places))))

    @functools.cached_property
    def _added_paths(self) -> list[str]:
        added = ((path, file) for file, found in self.sources(["sys.path", "addsitedir"]) for path, _ in found.paths)
        return list(dict.fromkeys(place for path, file in added for place in self.places_of(path, file) if path))[:50]

    def has_folder(self, name: str) -> bool:
        """Whether any file or folder of the code is called so: scripts often extend sys.path."""
        return name in self._names

    @functools.cached_property
    def _names(self) -> set[str]:
        paths = (os.path.relpath(file, folder) for file in self.files for folder in self.folders)
        return {part for path in paths if not path.startswith("..") for part in path[:-3].split(os.sep)}

    def _defines(self, attribute: str) -> bool:
        definition = re.compile(
            rf"def {attribute}\b|\b{attribute}(: [^=\n]+)? = |--{attribute}\b|^ +{attribute}: ".encode(), re.M
        )
        return any(attribute.encode() in data and definition.search(data) for data in map(self.load, self.files))

    def _parse(self, file: str) -> Source | None:
        data = self.load(file)
        self.bytes_parsed += len(data) if file.endswith(".py") else len(data) // 20
        try:
            return source.read(data, file) if data or not os.path.getsize(file) else None
        except (*source.UNPARSABLE, OSError):
            self.notes.append(f"{file} is not valid Python here, so what it imports is not known.")
            return None

    def load(self, file: str) -> bytes:
        largest = SUFFIXES.get(os.path.splitext(file)[1], 2**20)
        try:
            with open(file, "rb") as opened:
                if os.fstat(opened.fileno()).st_size <= largest:
                    return opened.read()
            self.notes.append(f"{file} is over {largest // 2**20} MB, and was not read.")
        except OSError as error:
            self.notes.append(f"{file} cannot be read: {error.strerror}.")
        return b""

    def _files(self) -> Iterator[str]:
        """The shallowest first."""
        waiting, files = list(self.folders), 0
        for count, folder in enumerate(waiting):
            if count >= MOST_FOLDERS or files >= MOST_FILES:
                self.notes.append(f"The project has many files, and its code was read only up to {folder}.")
                return
            for entry in self._entries(folder):
                if entry.is_dir(follow_symlinks=False) and not self._is_another_project(entry.path):
                    waiting.append(entry.path)
                elif entry.name.endswith(tuple(SUFFIXES)) and entry.is_file():
                    files += 1
                    yield os.path.normpath(entry.path)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                first = [entry for entry, _ in zip(listing, range(10 * MOST_FILES))]  # data may come in millions
        except OSError as error:
            self.notes.append(f"{folder} cannot be read: {error.strerror}.")
            return []
        kept = sorted((it for it in first if not _NOT_THE_JOB.fullmatch(it.name)), key=lambda it: it.name)
        if len(first) == 10 * MOST_FILES and any(each.name.endswith(".py") for each in kept):
            self.notes.append(f"{folder} has many files, and not all of them were read.")
        return kept

    def _is_another_project(self, folder: str) -> bool:
        has_its_own = any(os.path.exists(os.path.join(folder, name)) for name in _OWN_REQUIREMENTS)
        is_a_library = any(os.path.isfile(os.path.join(folder, "src", name, "__init__.py")) for name in _COPIED_WHOLE)
        return is_a_library or (has_its_own and os.path.realpath(folder) not in self._read_for)


def _module_in(place: str, name: str) -> str:
    """Its file; or its folder, if that has no __init__.py and so gives way to an installed package; or nothing."""
    path = os.path.normpath(os.path.join(place, name))
    files = (os.path.join(path, "__init__.py"), f"{path}.py")
    return next(filter(os.path.isfile, files), path if os.path.isdir(path) else "") if name.isidentifier() else ""


def shortest(path: str) -> str:
    """From here, if it lies below."""
    full = os.path.abspath(path)
    return os.path.relpath(full) if os.path.join(full, "").startswith(os.path.join(os.getcwd(), "")) else full


def holds_many_projects(folder: str) -> bool:
    shared = (os.path.expanduser("~"), os.path.expanduser("~/Downloads"), tempfile.gettempdir(), os.sep)
    return os.path.realpath(folder) in map(os.path.realpath, shared)


def is_meant(wanted: str, use: Use) -> bool:
    return use.name == wanted or use.name.startswith(f"{wanted}.")


def last_word(wanted: str) -> str:
    """Any file that has this use holds this word."""
    return re.findall(r"\w+", wanted)[-1]
