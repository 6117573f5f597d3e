"""Reads causes.yaml: errors that come from a project's code or requirements, and that no patch is for."""

from __future__ import annotations

import functools
import pkgutil
from typing import Any

import yaml

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.readme import Readme
from hfpatch.catalog.versions import Range

CAUSE = "cause"
_REMEDY = "Or have hfpatch lock pin every package as of the project's own day."


class Cause(Entry):
    """Its prose is in its row."""

    row: dict[str, Any]

    @property
    def readme(self) -> Readme:
        summary, errors, frames = self.row["summary"], self.row.get("errors", ()), self.row.get("frames", ())
        return Readme(summary, summary, self.row.get("remedy", _REMEDY), tuple(errors), tuple(frames), (), {})

    @property
    def uses(self) -> list[str]:
        return self.row.get("uses", [])

    @property
    def caution(self) -> str:
        return self.row.get("caution", "")


@functools.lru_cache(maxsize=None)
def load_causes() -> tuple[Cause, ...]:
    text = pkgutil.get_data(__package__, "causes.yaml") or b""
    return tuple(map(_cause, yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))))


def _cause(row: dict[str, Any]) -> Cause:
    affects = tuple({name: Range.parse(text) for name, text in each.items()} for each in row["affects"])
    cause = Cause(row["id"], folder="", kind=CAUSE, module="", affects=affects, pin=row["pin"])
    cause.row = row
    return cause
