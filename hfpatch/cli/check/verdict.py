"""Whether a stack starts, without and with hfpatch, and what stands in the way."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.problems import CAUSE
from hfpatch.project import code, resolve
from hfpatch.project.code import Code
from hfpatch.project.model import Reading
from hfpatch.project.old_code import OldUse
from hfpatch.project.resolve import Stack

MOST_BYTES = 400_000  # of code that is parsed for each question, so that the answer comes at once
_SELDOM_BROUGHT_IN = ("accelerate", "datasets", "diffusers", "evaluate", "peft", "trl")


class Obstacle(NamedTuple):
    id: str
    text: str
    patched: bool
    pins: list[str]  # that remove it, if hfpatch does not
    enable: str = ""  # the opt-in that does


class Undeclared(NamedTuple):
    name: str
    text: str
    is_main: bool  # the main code imports it, and not just a tool


def used_by_the_code(stack: Stack, project: Code) -> dict[str, str]:
    """For each bug or cause that the stack has, and that needs the project to use some name: where it does."""
    matrix = load_matrix()
    wanted = {
        entry.id: matrix.uses[entry.id] for entry in matrix.patches if entry.id in matrix.uses and _has(stack, entry)
    }
    wanted.update(
        {
            cause.id: cause.uses
            for cause in load_matrix().causes
            if cause.uses and cause.readme.errors and _has(stack, cause)
        }
    )
    found: dict[str, str] = {}
    for use in project.uses([code.last_word(each) for names in wanted.values() for each in names], MOST_BYTES):
        for name, names in wanted.items():
            if any(code.is_meant(each, use) for each in names):
                found.setdefault(name, use.where)
    return found


def obstacles(stack: Stack, lacking: list[Undeclared], used: dict[str, str], old: list[OldUse]) -> list[Obstacle]:
    """Those that hfpatch cannot remove come first."""
    found = [*_conflicts(stack), *_bugs(stack, used), *_causes(stack, used), *_removed_apis(old)]
    found += [Obstacle("", each.text, False, [each.name]) for each in lacking if each.is_main]
    return sorted(found, key=lambda each: each.patched)


def cautions(stack: Stack, reading: Reading, lacking: list[Undeclared], used: dict[str, str]) -> list[str]:
    """What may stop the stack, though it cannot be told from the files."""
    named = {pin.name for pin in reading.pins if not pin.constraint}
    open_ones = [
        each for each in load_matrix().causes if each.caution and each.id not in used and each.pin not in named
    ]
    return [each.caution for each in open_ones if _has(stack, each)] + [it.text for it in lacking if not it.is_main]


def _has(stack: Stack, entry: Entry) -> bool:
    unknown = [name for name, each in stack.choices.items() if each.version is None]
    is_known = set(entry.packages).isdisjoint(unknown)
    oldest = {} if entry.kind == CAUSE else load_matrix().oldest  # only a patch needs a supported release
    return is_known and gate.affected(entry, stack.versions, oldest, explain=False).state == "waiting"


def _conflicts(stack: Stack) -> Iterator[Obstacle]:
    for problem in resolve.unmet(stack):
        # Once they are installed, only transformers checks what it has got.
        if not stack.complete or problem.startswith("transformers "):
            yield Obstacle("", f"These releases do not go together: {problem}.", False, [])


def _bugs(stack: Stack, used: dict[str, str]) -> Iterator[Obstacle]:
    matrix = load_matrix()
    for entry in (*matrix.patches, *matrix.advisories):
        stop = matrix.stops.get(entry.id)
        if stop is None or not _has(stack, entry) or (entry.id in matrix.uses and entry.id not in used):
            continue
        if stop.beside and not _has(stack, entry._replace(affects=stop.beside)):
            continue
        text = f"{used[entry.id]} {stop.what}" if entry.id in used else stop.what
        text = f"{text}: {_releases(stack, entry)}."
        if entry.kind == ADVISORY:
            yield Obstacle(entry.id, text[0].upper() + text[1:], False, entry.pin.split())
        else:
            yield Obstacle(entry.id, f"Without hfpatch, {text}", True, [], entry.id * (entry.kind == "opt-in"))


def _causes(stack: Stack, used: dict[str, str]) -> Iterator[Obstacle]:
    for cause in load_matrix().causes:
        if cause.id in used:
            text = f"{used[cause.id]}: {cause.readme.summary} Here {_releases(stack, cause)}."
            yield Obstacle(cause.id, text, False, cause.pin.split())


def _removed_apis(uses: list[OldUse]) -> Iterator[Obstacle]:
    for use in filter(lambda each: each.is_gone, uses):
        removal = use.removal
        text = f"{use.where} uses {removal.label}, which {removal.library} {removal.span.first} has removed."
        if removal.comes_back:
            yield Obstacle(removal.patch, text, True, [])
        else:
            yield Obstacle("code-uses-removed-name", text, False, [f"{removal.library}<{removal.span.first}"])


def undeclared(stack: Stack, reading: Reading, project: Code) -> Iterator[Undeclared]:
    lacking = [name for name in _SELDOM_BROUGHT_IN if name not in stack.choices and name not in reading.optional]
    words = [f"{keyword} {name}" for name in lacking for keyword in ("import", "from")]
    for module, where, at_top in project.imports(words, MOST_BYTES):
        name = module.partition(".")[0]
        if at_top and name in lacking and not project.has_folder(name):
            lacking.remove(name)
            text = f"{where} imports {name}, which the requirements do not name."
            yield Undeclared(name, text, project.is_main(where.rpartition(":")[0]))


def _releases(stack: Stack, entry: Entry) -> str:
    """As in "torch 2.1.2 gets numpy 2.2.6", for each combination that holds."""
    versions, found = stack.versions, []
    for combination in entry.affects:
        if all(
            span.holds(Version(versions[it])) if it in versions else span.absent for it, span in combination.items()
        ):
            names = sorted(combination, key=lambda it: it not in versions or stack.choices[it].assumed)
            first, *others = (f"{it} {versions[it]}" if it in versions else f"no {it}" for it in names)
            found.append(f"{first} gets {' and '.join(others)}" if others else f"it gets {first}")
    return "; ".join(dict.fromkeys(found))
