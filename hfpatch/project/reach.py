"""Follows a script through the project's own modules and functions, to what it asks of other packages."""

from __future__ import annotations

import heapq
import os
import re
from typing import Callable, Iterator, NamedTuple

from hfpatch.project import source
from hfpatch.project.code import Code, Use, shortest
from hfpatch.project.source import ATTRIBUTE, CALL, IMPORT, KEYWORD, LIKELY, MAIN, SURE, TOP, UNUSED, Step

_CALLED_BY_OTHERS = re.compile(r"__\w+__|forward|compute_loss|training_step|on_\w+")
_MOST_HOPS = 12  # from an import of a name to its definition


class Reach(NamedTuple):
    uses: list[Use]  # the surest of each name
    own: dict[str, str]  # the top-level modules that are the project's, and their files
    gaps: list[Use]  # what could not be followed. The name is a sentence
    has_unknown_path: bool  # it puts a folder on sys.path that could not be found


def follow(
    project: Code,
    script: str,
    is_installed: Callable[[str], bool] = lambda module: False,
    most_bytes: float = float("inf"),
) -> Reach:
    return _Follower(project, script, is_installed).run(most_bytes)


class _Follower:
    def __init__(self, project: Code, script: str, is_installed: Callable[[str], bool]) -> None:
        self._project, self._script, self._is_installed = project, shortest(script), is_installed
        self._front, self._back = [os.path.dirname(self._script)], list(map(shortest, project.roots))
        self._has_unknown_path = False
        self._levels: dict[tuple[str, str], int] = {}
        self._waiting: list[tuple[int, int, str, str]] = []
        self._uses: dict[tuple[str, bool], Use] = {}
        self._own: dict[str, str] = {}
        self._foreign: set[tuple[str, int, int]] = set()  # until sys.path grows
        self._gaps: list[Use] = []
        self._attributes: dict[str, int] = {}
        self._methods: dict[str, dict[tuple[str, str], int]] = {}  # of the classes in use, by their name

    def run(self, most_bytes: float) -> Reach:
        opened = set()
        self._visit(self._script, TOP, SURE)
        while self._waiting:
            level, _, file, scope = heapq.heappop(self._waiting)
            if level > self._levels[file, scope]:
                continue
            if file not in opened and self._project.bytes_parsed > most_bytes:
                self._gaps.append(Use(f"The code is large, and was read only up to {file}: add --all.", file, level))
                break
            found = self._project.source(file)
            if found is None:
                self._gaps.append(Use(f"{file} cannot be read as Python here.", file, level))
                continue
            if file not in opened:
                opened.add(file)
                self._open(file, found)
            for step, line in found.scopes.get(scope, {}).items():
                self._take(step, file, f"{file}:{line}", max(level, step.level))
        uses = sorted(self._uses.values(), key=lambda each: each.level)
        return Reach(uses, self._own, self._gaps, self._has_unknown_path)

    def _visit(self, file: str, scope: str, level: int) -> None:
        is_a_file = file.endswith(".py") or file == self._script  # a package may be a bare folder
        if is_a_file and level < self._levels.get((file, scope), UNUSED + 1):
            self._levels[file, scope] = level
            heapq.heappush(self._waiting, (level, len(self._levels), file, scope))

    def _open(self, file: str, found: source.Source) -> None:
        for path, in_front in found.paths:
            places = self._project.places_of(path, file) if path else []
            self._has_unknown_path |= not places
            self._front[:0] = places * in_front
            self._back += places * (not in_front)
        for scope in found.scopes:
            if scope != MAIN or file == self._script:
                self._visit(file, scope, SURE if scope == MAIN else UNUSED)

    def _take(self, step: Step, file: str, where: str, level: int) -> None:
        name = step.name.partition("(")[0]
        if step.kind == ATTRIBUTE:
            self._note(step, where, level)
            if level < self._attributes.get(name[1:], UNUSED):
                self._attributes[name[1:]] = level
                for (home, method), of_class in self._methods.get(name[1:], {}).items():
                    self._visit(home, method, max(level, of_class))
            return
        files, rest = self._locate(name, file) if step.is_imported else ([file], name.split("."))
        if not files:
            self._note(step, where, level)
        elif step.kind == IMPORT:
            for each in files:
                self._visit(each, TOP, level)
            if len(rest) > 1 and not files[-1].endswith(".py"):
                self._gaps.append(Use(f"{where} imports {name}, which {files[-1]} does not have.", where, level))
        elif rest:
            for home, defined in self._definitions(files[-1], rest, _MOST_HOPS):
                self._enter(step, home, defined, where, level if step.kind in (CALL, KEYWORD) else max(level, LIKELY))

    def _enter(self, step: Step, file: str, names: list[str], where: str, level: int, hops: int = _MOST_HOPS) -> None:
        """A function, a class or a method. With no file, another package's name that a module has handed on."""
        name, keyword = ".".join(names), "".join(step.name.partition("(")[1:])
        found = self._project.source(file) if file else None
        if found is None:
            self._note(step._replace(name=name + keyword), where, level)
            return
        if name in found.scopes:
            self._visit(file, name, level)
        if names[0] not in found.bases:
            return
        for method in (each for each in found.scopes if each.startswith(f"{names[0]}.")):
            short = method.partition(".")[2]
            known = self._methods.setdefault(short, {})
            known[file, method] = min(known.get((file, method), UNUSED), max(level, LIKELY))
            asked = SURE if _CALLED_BY_OTHERS.fullmatch(short) else self._attributes.get(short, UNUSED)
            is_made = short == "__init__" and len(names) == 1
            self._visit(file, method, level if is_made else max(level, LIKELY, asked))
        inherits = f"{names[0]}.__init__" not in found.scopes and len(names) == 1
        for base in found.bases[names[0]][:2] if hops else ():
            files, rest = self._locate(base.name, file) if base.is_imported else ([file], base.name.split("."))
            homes = self._definitions(files[-1], rest, _MOST_HOPS) if files and rest else [("", base.name.split("."))]
            for home, defined in homes:
                # A dataclass takes the keywords of its own fields too.
                passed = step if inherits and "Trainer" in defined[-1] else base
                self._enter(passed, home, defined, where, level if inherits else max(level, LIKELY), hops // 2)

    def _definitions(self, file: str, names: list[str], hops: int) -> Iterator[tuple[str, list[str]]]:
        # Only a module that was imported can define it, and its turn to be parsed may not have come.
        found = self._project.source(file) if (file, TOP) in self._levels and hops else None
        if found is None:
            return
        if names[0] in found.scopes or names[0] in found.bases:
            yield file, names
            return
        origin = found.origins.get(names[0])
        for each in [origin] if origin else [star + names[0] for star in found.stars]:
            files, rest = self._locate(each, file)
            if files and rest + names[1:]:
                self._visit(files[-1], TOP, UNUSED)
                yield from self._definitions(files[-1], rest + names[1:], hops - 1 if origin else hops // 3)
            elif not files and (origin or names[0][0].isupper()):
                yield "", [*each.split("."), *names[1:]]

    def _note(self, step: Step, where: str, level: int) -> None:
        key = source.as_used(step), step.kind == IMPORT
        if key not in self._uses or level < self._uses[key].level:
            self._uses[key] = Use(key[0], where, level, key[1])

    def _locate(self, name: str, importer: str) -> tuple[list[str], list[str]]:
        """The project's files that importing it runs, and the rest of the name. No files for another package's."""
        parts = name.lstrip(".").split(".")
        if dots := len(name) - len(name.lstrip(".")):
            folder = shortest(os.path.join(os.path.dirname(importer), *[os.pardir] * (dots - 1)))
            start = os.path.join(folder, "__init__.py")
            files = [os.path.normpath(start) if os.path.isfile(start) else folder]
        else:
            files = list(filter(None, [self._top(parts.pop(0))]))
        while files and parts and (files[-1].endswith("__init__.py") or not files[-1].endswith(".py")):
            below = self._project.module_in(re.sub(r"__init__\.py$", "", files[-1]), parts[0])
            if not below:
                break
            files.append(below)
            parts.pop(0)
        return files, parts

    def _top(self, module: str) -> str:
        if module not in self._own and (module, len(self._front), len(self._back)) not in self._foreign:
            places = self._front if self._is_installed(module) else [*self._front, *self._back]
            found = list(filter(None, (self._project.module_in(each, module) for each in places)))
            files = [each for each in found if each.endswith(".py")]
            folders = [] if self._is_installed(module) or files else list(filter(_holds_code, found))
            if not files and not folders:
                self._foreign.add((module, len(self._front), len(self._back)))
                return ""
            self._own[module] = (files or folders)[0]
        return self._own.get(module, "")


def _holds_code(folder: str) -> bool:
    """A folder of data or of logs is often called datasets or wandb."""
    walked = (names for (_, _, names), _ in zip(os.walk(folder), range(50)))
    is_a_checkout = any(os.path.exists(os.path.join(folder, each)) for each in ("setup.py", "src", "latest-run"))
    return not is_a_checkout and any(name.endswith(".py") for names in walked for name in names)
