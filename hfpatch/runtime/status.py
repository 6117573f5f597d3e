"""The records that `hfpatch.status()` returns."""

from __future__ import annotations

from typing import Any, Dict, List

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
