"""What a project's own Python files import and call. They are parsed, and never run."""

from __future__ import annotations

import ast
import os
import re
import tempfile
import warnings
from typing import Iterator, NamedTuple, Sequence

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
MOST_FOLDERS, MOST_FILES, LARGEST_FILE = 3000, 3000, 2**20

_NOT_THE_JOB = re.compile(
    r"\..*|tests?|docs?|build|dist|node_modules|site-packages|__pycache__|third[_-]?party|wandb|(setup|conftest|test_.*)\.py"
)
_OWN_REQUIREMENTS = ("requirements.txt", "pyvenv.cfg", "conda-meta")
_FOR_TRAINING = re.compile(r"train|fine_?tun|sft|main\.py|__init__", re.IGNORECASE)
_ASKS_THE_STACK = re.compile(r"version|hasattr|available|signature|TYPE_CHECKING|suppress", re.IGNORECASE)


class Use(NamedTuple):
    name: str  # `peft.LoraConfig`, `transformers.Trainer(tokenizer=)`, or `.attribute` of any object
    where: str


class Import(NamedTuple):
    module: str
    where: str
    at_top: bool  # and not in a function


def parse(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the project's own escape sequences
        return ast.parse(source)


class Code:
    """The files below a project's folders. `notes` says what had to be left out."""

    def __init__(self, folders: Sequence[str], requirement_files: Sequence[str], scripts: Sequence[str] = ()) -> None:
        self.notes: list[str] = []
        self._scripts = scripts
        self._folders = [each for each in folders if not _holds_many_projects(each)]
        self._read_for = {os.path.realpath(os.path.dirname(each)) for each in requirement_files}
        main_first = sorted(self._files(), key=lambda file: not self.is_main(file))
        self._sources = {file: self._load(file) for file in (*scripts, *main_first)}
        self._parsed: dict[str, ast.Module] = {}

    @property
    def is_empty(self) -> bool:
        return not self._sources

    @property
    def files(self) -> list[str]:
        return list(self._sources)

    def is_main(self, file: str) -> bool:
        """Whether it lies at the top or is for training. The rest may be tools that few people run."""
        if file in self._scripts:
            return True
        paths = [os.path.relpath(file, folder) for folder in self._folders]
        return any(os.sep not in path or _FOR_TRAINING.search(path) for path in paths if not path.startswith(".."))

    def imports(self, words: Sequence[str] = ("import",), most_bytes: float = float("inf")) -> Iterator[Import]:
        """Of other projects' modules, and made whatever is installed."""
        for file, tree in self._trees(words, most_bytes):
            for node, at_top in _unconditional(tree.body, at_top=True):
                for module in _imported(node):
                    if not self._is_own(module.partition(".")[0], file):
                        yield Import(module, f"{file}:{node.lineno}", at_top)

    def uses(self, words: Sequence[str], most_bytes: float = float("inf")) -> Iterator[Use]:
        """In the files that hold one of the words. Code that asks what is installed, or catches errors, is left out."""
        for file, tree in self._trees(words, most_bytes):
            nodes = list(_unguarded(tree))
            origins = {
                alias: origin
                for node in nodes
                for alias, origin in aliases(node)
                if not self._is_own(origin.partition(".")[0], file)
            }
            for node in nodes:
                for name in names(node, origins):
                    yield Use(name, f"{file}:{getattr(node, 'lineno', 1)}")

    def _trees(self, words: Sequence[str], most_bytes: float) -> Iterator[tuple[str, ast.Module]]:
        sought = [word.encode() for word in words]
        for file, source in self._sources.items():
            if any(word in source for word in sought):
                most_bytes -= len(source)
                if most_bytes < 0:
                    self.notes.append(f"The project's code is large, and was read only up to {file}.")
                    return
                try:
                    tree = self._parsed[file] = self._parsed.get(file) or parse(source)
                except UNPARSABLE:
                    self.notes.append(f"{file} is not valid Python here, so what it imports is not known.")
                else:
                    yield file, tree

    def _files(self) -> Iterator[str]:
        """The shallowest first."""
        waiting, files = list(self._folders), 0
        for count, folder in enumerate(waiting):
            if count >= MOST_FOLDERS or files >= MOST_FILES:
                self.notes.append(f"The project has many files, and its code was read only up to {folder}.")
                return
            for entry in self._entries(folder):
                if entry.is_dir(follow_symlinks=False) and not self._is_another_project(entry.path):
                    waiting.append(entry.path)
                elif entry.name.endswith(".py") and entry.is_file():
                    files += 1
                    yield os.path.normpath(entry.path)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                first = (entry for entry, _ in zip(listing, range(MOST_FILES)))  # a folder of data may hold millions
                return sorted((it for it in first if not _NOT_THE_JOB.fullmatch(it.name)), key=lambda it: it.name)
        except OSError as error:
            self.notes.append(f"{folder} cannot be read: {error.strerror}.")
            return []

    def _load(self, file: str) -> bytes:
        try:
            with open(file, "rb") as opened:
                source = opened.read(LARGEST_FILE + 1)
        except OSError as error:
            self.notes.append(f"{file} cannot be read: {error.strerror}.")
            return b""
        if len(source) > LARGEST_FILE:
            self.notes.append(f"{file} is over 1 MB, and was not read.")
        return source if len(source) <= LARGEST_FILE else b""

    def _is_another_project(self, folder: str) -> bool:
        has_its_own = any(os.path.exists(os.path.join(folder, name)) for name in _OWN_REQUIREMENTS)
        return has_its_own and os.path.realpath(folder) not in self._read_for

    def _is_own(self, module: str, importer: str) -> bool:
        places = [
            os.path.dirname(importer),
            *(os.path.join(it, below) for it in self._folders for below in ("", "src")),
        ]
        for path in (os.path.normpath(os.path.join(place, module)) for place in places):
            if f"{path}.py" in self._sources or os.path.isfile(os.path.join(path, "__init__.py")):
                return True
        return False

    def defines(self, attribute: str) -> bool:
        definition = re.compile(
            rf"def {attribute}\b|\b{attribute}(: [^=\n]+)? = |--{attribute}\b|^ +{attribute}: ".encode(), re.M
        )
        return any(attribute.encode() in source and definition.search(source) for source in self._sources.values())

    def has_folder(self, name: str) -> bool:
        """Whether any file or folder of the code is called so: scripts often extend sys.path."""
        return any(name in file[:-3].split(os.sep) for file in self._sources)


def _holds_many_projects(folder: str) -> bool:
    shared = (os.path.expanduser("~"), os.path.expanduser("~/Downloads"), tempfile.gettempdir(), os.sep)
    return os.path.realpath(folder) in map(os.path.realpath, shared)


def _unconditional(body: list[ast.stmt], at_top: bool) -> Iterator[tuple[ast.stmt, bool]]:
    for node in body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield node, at_top
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _unconditional(node.body, at_top=False)
        elif isinstance(node, ast.If) and "'__main__'" in ast.dump(node.test):
            yield from _unconditional(node.body, at_top)


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [each.name for each in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [f"{node.module}.{each.name}" for each in node.names]
    return []


def aliases(node: ast.AST) -> Iterator[tuple[str, str]]:
    for alias, origin in zip(getattr(node, "names", ()), _imported(node)):
        is_dotted_module = isinstance(node, ast.Import) and not alias.asname
        yield (origin.partition(".")[0],) * 2 if is_dotted_module else (alias.asname or alias.name, origin)


def _unguarded(tree: ast.AST) -> Iterator[ast.AST]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not _is_guard(node):
            yield node
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        return bool(node.handlers)
    if isinstance(node, (ast.If, ast.IfExp)):
        return bool(_ASKS_THE_STACK.search(ast.dump(node.test)))
    return isinstance(node, ast.With) and bool(_ASKS_THE_STACK.search(ast.dump(node.items[0])))


def names(node: ast.AST, origins: dict[str, str]) -> Iterator[str]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        yield from (name for (alias, _), name in zip(aliases(node), _imported(node)) if alias in origins)
    elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        yield _dotted(node, origins) or f".{node.attr}"
    elif isinstance(node, ast.Call) and (called := _dotted(node.func, origins)):
        short = f"{called.partition('.')[0]}.{called.rpartition('.')[2]}".replace("Seq2Seq", "")
        yield from (f"{short}({each.arg}=)" for each in node.keywords)
    elif isinstance(node, ast.ClassDef) and _leans_on_old_base(node):
        yield "transformers.PreTrainedModel.generate"


def _leans_on_old_base(cls: ast.ClassDef) -> bool:
    """It is written for generate(), and has only PreTrainedModel to get that from."""
    bases = [getattr(each, "id", None) or getattr(each, "attr", "") for each in cls.bases]
    generates = any(getattr(each, "name", "") == "prepare_inputs_for_generation" for each in cls.body)
    return generates and bool(bases) and all(each.endswith("PreTrainedModel") for each in bases)


def _dotted(node: ast.AST, origins: dict[str, str]) -> str:
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    origin = origins.get(getattr(node, "id", ""))
    return ".".join([origin, *reversed(attributes)]) if origin else ""


def is_meant(wanted: str, use: Use) -> bool:
    return use.name == wanted or use.name.startswith(f"{wanted}.")


def last_word(wanted: str) -> str:
    """Any file that has this use holds this word."""
    return re.findall(r"\w+", wanted)[-1]
