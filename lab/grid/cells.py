"""The grid's combinations."""

from __future__ import annotations

from itertools import groupby, product
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import Range
from lab.environments import releases, stacks
from lab.environments.interpreters import OLD_NUMPY
from lab.environments.stacks import TODAY, Stack

SERIES = Range.parse(">=4.28,<4.58")
ACCELERATES = ("oldest", "contemporary", "newest")
PEFTS = ("contemporary", "newest")
# The newest of each that conda-forge has for a Python on which every tokenizers in the grid has a wheel.
TORCHES = {"2.1.2": "3.10", "2.13.0": "3.11"}


class Cell(NamedTuple):
    transformers: str
    accelerate: str  # one of ACCELERATES
    torch: str
    peft: str  # one of PEFTS

    @property
    def stack(self) -> Stack:
        """What is `newest` is left to the resolver, so that it is what pip would install beside the rest."""
        known = load_releases()
        day = known["transformers"][self.transformers].day
        accepted = SpecifierSet(known["transformers"][self.transformers].accepts.get("accelerate", ""))
        accelerate = {
            "oldest": next(iter(accepted.filter(releases.within("accelerate")))),
            "contemporary": releases.contemporary("accelerate", day),
        }.get(self.accelerate, "latest")
        peft = "latest"
        if self.peft == "contemporary":
            peft = next(
                version
                for version, release in reversed(known["peft"].items())
                if release.day <= day
                and (accelerate == "latest" or accelerate in SpecifierSet(release.requires["accelerate"]))
            )
        pins = (("accelerate", accelerate), ("transformers", self.transformers), ("peft", peft), TODAY)
        numpy = [known[name][version].requires.get("numpy", "") for name, version in pins if version != "latest"]
        held_back = Version(self.torch) >= Version("2.3") and any("2.0" not in SpecifierSet(each) for each in numpy)
        return Stack(TORCHES[self.torch], self.torch + OLD_NUMPY * held_back, pins)


def cells() -> list[Cell]:
    series = groupby(releases.within("transformers", SERIES), lambda release: Version(release).release[:2])
    last_of_each = [list(group)[-1] for _, group in series]
    return [Cell(*each) for each in product(last_of_each, ACCELERATES, TORCHES, PEFTS)]


# Releases of one time, on which the job meets no bug. Every other run must give its numbers.
REFERENCE = Cell("4.44.2", "contemporary", "2.1.2", "contemporary").stack


def projects() -> dict[str, Stack]:
    """The stacks of real projects, as their files would resolve today."""
    found = {}
    for name, stack in stacks.named().items():
        if name not in ("oldest", "december-2024", "newest"):
            for package in load_matrix().stacks[name].get("unpinned", ()):
                stack = stack.repinned(package, "latest")
            found[name] = stack.repinned(*TODAY)
    return {**found, "llava, peft 0.15.2": found["llava"].repinned("peft", "0.15.2")}
