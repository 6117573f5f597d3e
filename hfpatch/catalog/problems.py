"""What has no patch: a bug of a release, or a project that does not fit what is installed."""

from __future__ import annotations

from typing import Any

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.readme import Readme

CAUSE = "cause"
ANY, NO_CODE = "(any)", "(no code)"


class Problem(Entry):
    """An advisory has its prose in its folder, and a cause in its row."""

    row: dict[str, Any]

    @classmethod
    def of(cls, entry: Entry, row: dict[str, Any]) -> Problem:
        problem = cls(*entry)
        problem.row = row
        return problem

    @property
    def readme(self) -> Readme:
        if self.folder:
            return super().readme
        summary, errors, frames = self.row["summary"], self.row.get("errors", ()), self.row.get("frames", ())
        return Readme(summary, summary, self.row.get("remedy", ""), tuple(errors), tuple(frames), (), {})

    @property
    def uses(self) -> list[str]:
        return self.row.get("uses", [])

    @property
    def caution(self) -> str:
        return self.row.get("caution", "")

    @property
    def added_for(self) -> list[str]:
        """`lock` adds the pin to a project that has one of these: a package, a name in its code, ANY or NO_CODE."""
        return self.row.get("added_for", [])
