"""Reads the list of the failures that remain with hfpatch."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Sequence

import yaml
from packaging.version import Version

KINDS = ("new feature", "deliberate change", "bug left")


class Remaining(NamedTuple):
    kind: str
    tests: Sequence[str]
    errors: Sequence[str]
    reason: str
    before: str = ""
    area: str = ""

    def explains(self, release, test, failure):
        in_range = not self.before or Version(release) < Version(self.before)
        is_named = any(fnmatchcase(test, pattern) for pattern in self.tests)
        return in_range and is_named and any(error in failure for error in self.errors)


_LISTED = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
REMAINING = [Remaining(kind, **fields) for kind in KINDS for fields in _LISTED[kind]]


def explanations(release, outcomes):
    """For each failure, its entry or None."""
    return {
        test: next((each for each in REMAINING if each.explains(release, test, outcome)), None)
        for test, outcome in outcomes.items()
        if outcome.startswith("failure")
    }
