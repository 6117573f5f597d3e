"""Judges a project: its installation, each script that people start, and the files beside those."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence

from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.problems import Problem
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.removed import LIBRARIES
from hfpatch.cli.check import verdict
from hfpatch.cli.check.verdict import MISSING, OTHER_PYTHON, Obstacle, doubt
from hfpatch.project import code, entries, old_code, reach, resolve
from hfpatch.project.code import Code, Use
from hfpatch.project.locking.providers import providers_of
from hfpatch.project.model import Reading, name_of
from hfpatch.project.old_code import OldUse
from hfpatch.project.packages import Packages, python_change
from hfpatch.project.resolve import Stack
from hfpatch.project.source import CONDITIONAL, LIKELY, UNUSED
from hfpatch.project.user_text import some

_ONCE_INSTALLED = "Where it is installed, run: pip list | hfpatch check"
_MOST_BYTES, _MOST_BYTES_BESIDE = 900_000, 120_000  # that the scripts reach, and of the other files
_CHECKS_THE_HUB = Version("4.31.0")  # an earlier transformers imports on any, and may fail only when it downloads


class Judgement(NamedTuple):
    scripts: dict[str, list[Obstacle]]  # with no code, there is one without a name
    cautions: list[str]
    uses: list[Use] | None  # those of the scripts
    old: list[OldUse]  # also of the files beside them


def _is_refused_at_import(problem: resolve.Unmet) -> bool:
    is_checked = Version(problem.version) >= _CHECKS_THE_HUB or problem.needed != "huggingface-hub"
    return problem.asker == "transformers" and is_checked


class Judge:
    def __init__(self, reading: Reading, stack: Stack, packages: Packages, project: Code, in_full: bool) -> None:
        self._reading, self._stack, self._packages, self._project = reading, stack, packages, project
        self._limit = float("inf") if in_full else 1
        self._cautions: list[str] = []
        libraries = load_matrix().libraries
        self._main = [name for name in stack.choices if name in libraries and libraries[name].companions]

    def judge(self, is_resolved: bool, refusal: str) -> Judgement:
        stack, project = self._stack, self._project
        shared = [*self._installation(is_resolved, refusal), *self._unknown_releases()]
        # Then the releases that were assumed may not be the ones that get installed.
        assumed = {name for name, each in stack.choices.items() if each.assumed}
        unknown = self._packages.unknown * (not assumed.isdisjoint(self._main) if self._main else project.is_empty)
        unknown += self._packages.holding_back * (not assumed.isdisjoint(("torch", "numpy")))
        unknown += self._unknown_and_later()
        is_shaky = bool(unknown) and not is_resolved
        if is_shaky:
            shared.append(
                doubt(
                    f"hfpatch does not know what {some(list(dict.fromkeys(unknown)), 3)} may bring in, or rule out.",
                    floats=True,
                )
            )
        gaps = [*self._reading.gaps, *filter(None, [stack.left_open])]
        is_shaky |= bool(gaps or refusal or (resolve.unmet(stack) and not stack.complete))
        shared += map(doubt, gaps)
        if strangers := self._strangers():
            open_end = doubt(f"What the commands leave depends on {some(strangers, 3)} too.", floats=True)
            shared, is_shaky = [*(each._replace(certain=False) for each in shared), open_end], True

        def weighed(found: list[Obstacle]) -> list[Obstacle]:
            self._cautions += [each.text for each in found if each.is_aside and not each.patched]
            found = [each._replace(certain=False) if each.floats and is_shaky else each for each in found]
            return [*shared, *(each for each in found if not each.is_aside)]

        scripts: dict[str, list[Obstacle]] = {}
        uses: list[Use] = []
        old: list[OldUse] = []
        for script in entries.scripts(project):
            reached = reach.follow(project, script, self._packages.installs, _MOST_BYTES * self._limit)
            its_old = old_code.find(stack, reached.uses, project)
            found = [*self._imports(reached), *verdict.obstacles(stack, reached.uses, its_old), *self._unsure(reached)]
            scripts[script], uses, old = weighed(found), uses + reached.uses, old + its_old
        if not scripts:
            self._cautions += [each.caution for each in self._open_causes()]
            return Judgement({"": weighed(verdict.obstacles(stack, None, []))}, self._cautions, None, [])
        old = sorted(old, key=lambda each: each.level) + ([] if project.scripts else self._beside(uses))
        first = {each.removal.label: each for each in reversed(old)}
        said = {each.text for found in scripts.values() for each in found}
        cautions = [each for each in dict.fromkeys(self._cautions) if each not in said]
        return Judgement(scripts, cautions, uses, list(first.values())[::-1])

    def _unknown_and_later(self) -> list[str]:
        """A command of their own may replace a library that an earlier one has pinned."""
        pinned = (pin.command.number for pin in self._stack.pins if pin.name in self._main and pin.has_upper_limit)
        first, unknown = min(filter(None, pinned), default=None), set(self._packages.unknown)
        later = (pin for pin in self._reading.pins if first and pin.command.number > first and not pin.command.alone)
        return [pin.name for pin in later if pin.name in unknown]

    def _strangers(self) -> list[str]:
        """If one brings a library in, another command finds it installed, and then may undo nothing."""
        if not self._stack.is_left_over:
            return []
        of_conda = [pin.name for pin in self._stack.pins if pin.conda and pin.name != "torch"]
        return [*self._packages.unknown, *of_conda]

    def _installation(self, is_resolved: bool, refusal: str) -> Iterator[Obstacle]:
        stack, reading = self._stack, self._reading
        in_steps = len({pin.command.number for pin in stack.pins}) > 1
        if refusal:
            yield Obstacle("", f"uv cannot install this: {refusal}", certain=not in_steps)
        sure = resolve.unmet(stack, only_sure=True)
        for problem in sure:
            # Once they are installed, only transformers checks what it has got.
            if problem.asker == "transformers" or not stack.complete:
                is_fatal = _is_refused_at_import(problem) or not (in_steps or stack.complete)
                yield Obstacle("", f"These releases do not go together: {problem}.", certain=is_fatal)
        if not (sure or is_resolved or refusal or stack.complete) and resolve.unmet(stack):
            yield doubt("Among the releases that hfpatch knows, it has found none that fit together.", floats=True)
        for name in () if reading.complete else resolve.without_wheels(stack):
            text = f"{name} {stack.versions[name]} has no wheel for Python {stack.python}"
            release = resolve.release_of(name, stack.versions[name])
            if name == "torch" or (release and not resolve.installs_on(release._replace(wheels=[]), stack.python)):
                yield Obstacle(OTHER_PYTHON, f"{text}.", certain=not stack.choices[name].assumed)
            else:
                yield Obstacle(OTHER_PYTHON, f"{text}, so pip must build it, which often fails.", certain=False)

    def _unknown_releases(self) -> Iterator[Obstacle]:
        matrix = load_matrix()
        for name, (version, _, why) in self._stack.choices.items():
            known = list(load_releases()[name])
            if version is None and name in matrix.judged:
                yield doubt(f"The version of {name} cannot be known: {why}. {_ONCE_INSTALLED}")
            elif version is None or name not in self._main:
                continue
            elif Version(version) < Version(known[0]):
                yield doubt(f"{name} {version} is older than {known[0]}, the oldest that is supported.")
            elif Version(version) > Version(known[-1]):
                self._cautions.append(f"{name} {version} is newer than all that this hfpatch knows.")
        for pin in self._reading.pins:
            if pin.name in self._main and resolve.is_main_branch(pin):
                yield doubt(
                    f"{pin.where} takes the main branch of {pin.name}, which may lack more than its newest release."
                )

    def _imports(self, reached: reach.Reach) -> Iterator[Obstacle]:
        """Of packages that nothing installs."""
        missing: dict[str, Use] = {}
        imported: dict[str, Use] = {}
        for use in (each for each in reached.uses if each.is_import and each.level < UNUSED):
            module = "tensorboard" if use.name.startswith("torch.utils.tensorboard") else use.name.partition(".")[0]
            if module in imported or module == "pkg_resources":  # a cause of the matrix knows more of that
                continue
            imported[module], text = use, f"{use.where} imports {module}, which the requirements do not name"
            if self._packages.has(use.name):
                continue
            why = self._packages.doubt(use.name)
            # A path that cannot be followed seldom leads to a well-known package.
            if self._project.has_folder(module) or (reached.has_unknown_path and not providers_of(use.name)):
                why = why or "the project may have it in another folder"
            if use.level == CONDITIONAL:
                self._cautions.append(f"Under a condition, {text}.")
            elif why or use.level == LIKELY:
                found = doubt(f"{text}: {why or 'that line may not run'}.", floats="may bring" in why)
                yield found._replace(id=MISSING, pins=providers_of(use.name)[:1])
            elif python_change(module):
                yield Obstacle(
                    OTHER_PYTHON, f"{use.where} imports {module}, which Python {self._stack.python} does not have."
                )
            else:
                missing[module] = use
        if missing:
            places = ", ".join(f"{use.where} imports {module}" for module, use in missing.items())
            pins = [each for use in missing.values() for each in providers_of(use.name)[:1]]
            yield Obstacle(MISSING, f"{places}, which the requirements do not name.", False, pins)
        if self._reading.is_implied and (
            names := [it for use in imported.values() for it in providers_of(use.name)[:1]]
        ):
            names += [pin.name for pin in self._reading.pins]
            self._cautions.append(f"No file declares its packages. This is for the newest of: {some(names, 30)}.")

    def _unsure(self, reached: reach.Reach) -> Iterator[Obstacle]:
        stack = self._stack
        tops = {name_of(each.name.partition(".")[0]) for each in reached.uses if each.level < CONDITIONAL}
        for gap in reached.gaps:
            if gap.level < CONDITIONAL:
                yield doubt(gap.name)
            else:
                self._cautions.append(gap.name)
        held = {pin.name for pin in self._reading.pins if pin.has_upper_limit}
        for name, file in reached.own.items():
            floating = [each for each in self._main if each not in held and each != name]
            if name in ("transformers", "accelerate", "peft", "trl") and file.endswith("__init__.py"):
                text = f"The project has its own {name}, which hfpatch cannot judge: {file}."
                if floating and (name != "peft" or "transformers" in floating):
                    yield doubt(f"{text} It may not fit today's {some(floating)}.")
                else:
                    self._cautions.append(text)
        for pin in stack.pins:
            if pin.command.alone and pin.name in tops and pin.name in self._main:
                yield doubt(f"{pin.where} installs {pin.name} with --no-deps, so it may lack what it needs.")
        for cause in self._open_causes():
            if not cause.uses and tops.intersection(cause.added_for):
                yield doubt(cause.caution, floats=True)._replace(id=cause.id, pins=cause.pin.split())
        models = (it for it in reached.uses if it.name.startswith("transformers.AutoModel") and it.level < CONDITIONAL)
        if "torch" not in tops and not self._packages.has("torch") and (use := next(models, None)):
            yield doubt(f"{use.where} needs torch, which the requirements do not name.")._replace(
                id=MISSING, pins=["torch"]
            )

    def _open_causes(self) -> Sequence[Problem]:
        """What may stop the stack, though it cannot be told from the files."""
        causes = (each for each in load_matrix().causes if each.caution and each.pin not in self._packages.present)
        return [each for each in causes if verdict.has(self._stack, each)]

    def _beside(self, judged: list[Use]) -> list[OldUse]:
        """The files that no script reaches give only cautions."""
        wanted, seen = verdict.sought(self._stack), {each.name for each in judged}
        words = [*LIBRARIES, *(code.last_word(each) for names in wanted.values() for each in names)]
        uses: dict[str, Use] = {}
        for use in self._project.uses(words, _MOST_BYTES_BESIDE * self._limit):
            if use.name not in seen:
                uses.setdefault(use.name, use._replace(level=UNUSED))
        old = old_code.find(self._stack, uses.values(), self._project)
        found = verdict.obstacles(self._stack, list(uses.values()), old)
        self._cautions += [each.text for each in found if each.is_aside and not each.patched]
        lacking = {name for name in LIBRARIES if not self._packages.has(name) and not self._packages.doubt(name)}
        for use in uses.values():
            if use.is_import and (module := use.name.partition(".")[0]) in lacking:
                lacking.remove(module)
                self._cautions.append(f"{use.where} imports {module}, which the requirements do not name.")
        return old
