"""The records that `hfpatch.status()` returns."""

from __future__ import annotations

import sys
from typing import Any, Dict, List

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.gate import Decision
from hfpatch.catalog.index import BROKEN
from hfpatch.patching import overrides
from hfpatch.runtime.installation import Installation

FIELDS = ("id", "kind", "state", "fired", "reason")


class Record(Dict[str, Any]):
    """A dict, so that it goes into a log as JSON, whose fields are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a record has no {name!r}: its fields are {', '.join(FIELDS)}")
        return self[name]


class Status(List[Record]):
    """A list that shows as a table."""

    def __repr__(self) -> str:
        from hfpatch.runtime.table import render

        return render(FIELDS, [[record[field] for field in FIELDS] for record in self])

    def _repr_html_(self) -> str:
        from html import escape

        def row(tag: str, cells: Any) -> str:
            shown = "".join(f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in cells)
            return f"<tr>{shown}</tr>"

        body = "".join(row("td", (record[field] for field in FIELDS)) for record in self)
        return f"<table><thead>{row('th', FIELDS)}</thead><tbody>{body}</tbody></table>"


def record(patch_id: str, kind: str, decision: Decision, fired: int) -> Record:
    return Record(id=patch_id, kind=kind, state=decision.state, reason=decision.reason, fired=fired)


def broken_entries() -> list[Record]:
    return [record(name, "unknown", Decision("failed", problem), 0) for name, problem in BROKEN.items()]


def live_state(entry: Entry, decision: Decision, installation: Installation | None, module_has_run: bool) -> Decision:
    """What has become of the gate's decision in this process."""
    changes = [change for change in installation.changes if not change.superseded] if installation else []
    if installation and changes and installation.part == "detect":
        return Decision(decision.state, f"{decision.reason}; you are told if a run meets the bug")
    if changes:
        displaced = [text for text in map(overrides.displacement, changes) if text]
        bypassed = [f"bypassed by {name}" for change in changes for name in overrides.bypasses(change)]
        reasons = dict.fromkeys([*displaced, *bypassed, decision.reason])
        return Decision("displaced" if displaced else "applied", "; ".join(reasons))
    if decision.state != "waiting":
        return decision
    if installation and installation.refusal:
        return Decision(installation.refusal.state, f"{installation.refusal.reason}; {decision.reason}")
    if entry.consumer and entry.consumer not in sys.modules:
        return Decision("waiting", f"{entry.consumer} is not imported yet; {decision.reason}")
    if module_has_run:
        return Decision("failed", f"{entry.module} was imported unnoticed: call hfpatch.activate(); {decision.reason}")
    return Decision("waiting", f"{entry.module} is not imported yet; {decision.reason}")
