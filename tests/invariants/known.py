"""Reads the list of the checks that fail with hfpatch, and sorts a run's results by it."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Sequence

import yaml
from packaging.specifiers import SpecifierSet

RIGHT = "right"


class Known(NamedTuple):
    reason: str
    checks: Sequence[str]
    subjects: Sequence[str]
    says: str
    releases: str = ""

    def explains(self, failure):
        return (
            failure.run.release in SpecifierSet(self.releases)
            and any(fnmatchcase(failure.check, each) for each in self.checks)
            and any(fnmatchcase(failure.subject, each) for each in self.subjects)
            and bool(re.search(self.says, failure.patched))
        )


KNOWN = [Known(**fields) for fields in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())]


class Check(NamedTuple):
    run: tuple
    subject: str
    check: str
    plain: str  # empty if it does not apply
    patched: str
    is_wrong_anyway: bool  # without hfpatch, it is silently wrong when it is loaded in another way

    @property
    def is_harm(self):
        """Also an error that has become a wrong result."""
        has_gone_silent = (
            self.patched.startswith("silent") and self.plain.startswith("raises") and not self.is_wrong_anyway
        )
        return has_gone_silent or (self.plain == RIGHT and self.patched != RIGHT)

    @property
    def fails(self):
        return self.patched not in (RIGHT, "")

    @property
    def reason(self):
        return next((each for each in KNOWN if each.explains(self)), None)

    def __str__(self):
        return f"{self.subject} {self.check}: {self.patched or 'does not apply'}; without hfpatch: {self.plain}"


def checks_of(run, results):
    for subject, by_way in results.items():
        plain, patched = (by_way[way].get("checks", {}) for way in ("plain", "patched"))
        of_loading = (verdict for name, verdict in plain.items() if name.startswith(("on-gpu", "saved-in")))
        is_wrong_anyway = any(each.startswith("silent") for each in of_loading)
        for name in {**plain, **patched}:
            yield Check(run, subject, name, plain.get(name, ""), patched.get(name, ""), is_wrong_anyway)
