"""Whether a script starts, without and with hfpatch, and what stands in the way or cannot be known."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, NamedTuple, Sequence

from packaging.version import Version

from hfpatch.catalog import gate, modules
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.problems import CAUSE
from hfpatch.project import code
from hfpatch.project.code import Use
from hfpatch.project.old_code import OldUse
from hfpatch.project.resolve import Stack
from hfpatch.project.source import SURE, UNUSED

MISSING, OTHER_PYTHON = "package-is-missing", "code-needs-other-python"
TOO_OLD = "code-needs-other-release"
INSTALLABLE = (MISSING, TOO_OLD)  # a lock or older releases are no cure
MOST_BYTES = 400_000  # of code that is parsed for the header of a lock

# If the matrix says that a bug stops only these, it stops only code that uses one of them.
_STOPPED = {
    "Trainer": r".*Trainer\b|.*TrainingArguments|trl\b|sentence_transformers",
    "load_dataset": r"datasets\b",
    "tokenizers": r"transformers\..*(Tokenizer|Processor|pipeline)|sentence_transformers",
    "wandb": r"wandb\b|.*Trainer\b",
    **{name: rf"{name}\b" for name in ("datasets", "peft", "trl", "diffusers", "sentence_transformers")},
}
_STOPS_ALL = re.compile(r"\b(accelerate|transformers|models?|wheel|pyarrow|deepspeed)\b")


class Obstacle(NamedTuple):
    id: str
    text: str
    patched: bool = False
    pins: Sequence[str] = ()  # that remove it, if hfpatch does not
    enable: str = ""  # the opt-in that does
    certain: bool = True
    is_aside: bool = False  # no script that is judged comes by there
    floats: bool = False  # it rests on a release that was assumed


def doubt(text: str, floats: bool = False) -> Obstacle:
    """With `floats`, --resolve can settle it."""
    return Obstacle("", text, certain=False, floats=floats)


def starts(obstacles: Iterable[Obstacle], with_hfpatch: bool) -> bool | None:
    left = [each for each in obstacles if not each.is_aside and not (each.patched and with_hfpatch)]
    return True if not left else False if any(each.certain for each in left) else None


def sought(stack: Stack) -> dict[str, list[str]]:
    """For each bug or cause that the stack has, and that needs the code to use some name: those names."""
    matrix = load_matrix()
    wanted = {it.id: matrix.uses[it.id] for it in matrix.patches if it.id in matrix.uses and has(stack, it)}
    return {**wanted, **{it.id: it.uses for it in matrix.causes if it.uses and it.readme.errors and has(stack, it)}}


def used_by(uses: Iterable[Use], wanted: dict[str, list[str]]) -> dict[str, Use]:
    found: dict[str, Use] = {}
    starts_of_all = tuple(each for names in wanted.values() for each in names)
    for use in (each for each in uses if each.name.startswith(starts_of_all)):
        for name, names in wanted.items():
            if any(code.is_meant(each, use) for each in names):
                found.setdefault(name, use)
    return found


def obstacles(stack: Stack, uses: Sequence[Use] | None, old: Iterable[OldUse]) -> list[Obstacle]:
    """`uses` is None where there is no code."""
    used = used_by(uses or (), sought(stack))
    of_the_code = [*_removed_apis(stack, old), *_later_modules(stack, uses or ())]
    return [*_bugs(stack, uses, used), *_causes(stack, used), *of_the_code]


def has(stack: Stack, entry: Entry) -> bool:
    unknown = [name for name, each in stack.choices.items() if each.version is None]
    is_known = set(entry.packages).isdisjoint(unknown)
    oldest = {} if entry.kind == CAUSE else load_matrix().oldest  # only a patch needs a supported release
    return is_known and gate.affected(entry, stack.versions, oldest, explain=False).state == "waiting"


def _at(obstacle: Obstacle, level: int) -> Obstacle:
    return obstacle._replace(certain=obstacle.certain and level == SURE, is_aside=level == UNUSED)


def _floats(stack: Stack, packages: Iterable[str]) -> bool:
    return any(stack.choices[name].assumed if name in stack.choices else not stack.complete for name in packages)


def _are_known(stack: Stack, packages: Sequence[str]) -> bool:
    """Up to Python 3.11, an environment may come with an old setuptools that no file names."""
    return "setuptools" not in {*packages} - stack.choices.keys() or Version(stack.python) > Version("3.11")


def _bugs(stack: Stack, uses: Sequence[Use] | None, used: dict[str, Use]) -> Iterator[Obstacle]:
    matrix = load_matrix()
    for entry in (*matrix.patches, *matrix.advisories):
        stop = matrix.stops.get(entry.id)
        if stop is None or (entry.id in matrix.uses and entry.id not in used) or not has(stack, entry):
            continue
        if stop.beside and not has(stack, entry._replace(affects=stop.beside)):
            continue
        text = f"{used[entry.id].where} {stop.what}" if entry.id in used else stop.what
        text = f"{text}: {_releases(stack, entry)}."
        if entry.kind == ADVISORY:
            found = Obstacle(entry.id, text[0].upper() + text[1:], False, entry.pin.split())
        else:
            found = Obstacle(entry.id, f"Without hfpatch, {text}", True, [], entry.id * (entry.kind == "opt-in"))
        found = found._replace(certain=any(_are_known(stack, each) for each in _holding(stack, entry)))
        level = used[entry.id].level if entry.id in used else _nearest_to(stop.what, uses)
        if level is not None:
            yield _at(found._replace(floats=_floats(stack, _holding(stack, entry)[0])), level)


def _nearest_to(stopped: str, uses: Sequence[Use] | None) -> int | None:
    patterns = [pattern for word, pattern in _STOPPED.items() if word in stopped]
    if uses is None or not patterns:
        return SURE
    if _STOPS_ALL.search(stopped):
        patterns = [
            r"(?!\.)(transformers|accelerate|peft|trl|datasets|diffusers|sentence_t|torch|deepspeed|sklearn|pandas|cv2)"
        ]
    return min(
        (each.level for each in uses if re.match("|".join(patterns), each.name) and each.name[0] != "."), default=None
    )


def _causes(stack: Stack, used: dict[str, Use]) -> Iterator[Obstacle]:
    for cause in load_matrix().causes:
        if use := used.get(cause.id):
            text = f"{use.where}: {cause.readme.summary} Here {_releases(stack, cause)}."
            packages = _holding(stack, cause)[0]
            found = Obstacle(cause.id, text, pins=cause.pin.split(), certain=_are_known(stack, packages))
            yield _at(found._replace(floats=_floats(stack, packages)), use.level)


def _removed_apis(stack: Stack, uses: Iterable[OldUse]) -> Iterator[Obstacle]:
    for use in filter(lambda each: each.is_gone, uses):
        removal = use.removal
        text = f"{use.where} uses {removal.label}, which {removal.library} {removal.span.first} has removed."
        if removal.comes_back:
            found = Obstacle(removal.patch, text, True)
        else:
            found = Obstacle("code-uses-removed-name", text, False, [f"{removal.library}<{removal.span.first}"])
        yield _at(found._replace(floats=_floats(stack, [removal.library])), use.level)


def _later_modules(stack: Stack, uses: Iterable[Use]) -> Iterator[Obstacle]:
    """An import that may not run is mostly under a test of the version, and a fork or a copy may have more modules."""
    copies = {pin.name for pin in stack.pins if pin.source or pin.location}
    published = {
        name: it for name, it in stack.versions.items() if name not in copies and not Version(it).is_prerelease
    }
    lacking: dict[str, dict[str, tuple[Version, str]]] = {}
    for use in (each for each in uses if each.is_import and each.level == SURE):
        parts = use.name.split(".")
        library = parts[0].replace("_", "-")
        # The last part may be a name that is older than the module that is called so.
        for module in (".".join(parts[:length]) for length in range(2, len(parts))) if library in published else ():
            if (first := modules.added_in(module)) and Version(published[library]) < first:
                lacking.setdefault(library, {}).setdefault(module, (first, use.where))
    for library, found in lacking.items():
        pin = modules.nearest_pin(library, max(found.values())[0])
        for module, (first, where) in found.items():
            text = f"{where} imports {module}, which came in {library} {first}. Here it gets {published[library]}."
            yield Obstacle(TOO_OLD, text, pins=[pin], floats=_floats(stack, [library]))


def _holding(stack: Stack, entry: Entry) -> list[list[str]]:
    """The packages of each combination that holds."""
    versions = stack.versions
    return [
        sorted(each, key=lambda it: it not in versions or stack.choices[it].assumed)
        for each in entry.affects
        if all(span.holds(Version(versions[it])) if it in versions else span.absent for it, span in each.items())
    ]


def _releases(stack: Stack, entry: Entry) -> str:
    """As in "torch 2.1.2 gets numpy 2.2.6"."""
    versions, found = stack.versions, []
    for names in _holding(stack, entry):
        first, *others = (f"{it} {versions[it]}" if it in versions else f"no {it}" for it in names)
        found.append(f"{first} gets {' and '.join(others)}" if others else f"it gets {first}")
    return "; ".join(dict.fromkeys(found))
