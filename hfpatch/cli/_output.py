"""What the commands share: their options, and how they print."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import hfpatch
from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import version_in_use
from hfpatch.cli._error import CommandError as CommandError
from hfpatch.project import user_text
from hfpatch.runtime import table
from hfpatch.runtime.settings import split_names, unknown_name

_LABEL = 12
_COLOURS = {
    **dict.fromkeys(("applied", "waiting", "cured", "patched"), 32),
    **dict.fromkeys(("available", "disabled", "cannot-run", "partly-patched"), 33),
    **dict.fromkeys(("failed", "displaced", "remains", "broken", "present", "open"), 31),
}


def add_command(
    commands: Any, name: str, handler: Callable[[argparse.Namespace], int], summary: str, reports: bool = True
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    if reports:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def entries_named(names: Sequence[str], among: Sequence[Entry]) -> list[Entry]:
    known = {entry.id: entry for entry in among}
    chosen = list(dict.fromkeys(split_names(names)))
    for name in chosen:
        if name not in known:
            raise CommandError(load_matrix().broken.get(name) or unknown_name(name, list(known)))
    return [known[name] for name in chosen]


def versions() -> dict[str, str | None]:
    return {package: version_in_use(package) for package in load_matrix().judged}


def describe_stack() -> str:
    shown = {name: version for name, version in versions().items() if version}
    return ", ".join(f"{name} {version}" for name, version in shown.items()) or "none of the libraries"


def advisory_state(entry: Entry) -> dict[str, str]:
    state, reason = gate.affected(entry, versions(), load_matrix().oldest)
    return {"state": {"waiting": "present", "failed": "unknown"}.get(state, state), "reason": reason}


def entry_fields(entry: Entry) -> dict[str, Any]:
    affects = [{package: str(span) for package, span in each.items()} for each in entry.affects]
    prose = {name: getattr(entry.readme, name) for name in ("summary", "remedy", "upstream", "errors")}
    return {
        "id": entry.id,
        "kind": entry.kind,
        **prose,
        "pin": entry.pin,
        "affects": affects,
        "fixed_in": entry.fixed_in,
        "since": load_matrix().since.get(entry.id),
    }


def print_json(report: Mapping[str, Any]) -> None:
    print(json.dumps({"hfpatch": hfpatch.__version__, **report}, indent=2))


def width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def print_text(text: str) -> None:
    """A paragraph, which may hold words from the user's files."""
    text, columns = user_text.printable(text), width()
    print("\n".join(table.wrap(text, columns)) if columns else text)


class Part(NamedTuple):
    paragraphs: Sequence[str]
    rank: int = 0  # those of a higher rank give way first, and those of rank 0 never
    more: str = "And {} more."
    is_verbatim: bool = False  # commands, which must stay on one line
    most: int = 10  # of its paragraphs, however much room there is


def print_fitted(parts: Sequence[Part], most: int | None = 25) -> None:
    """In that many lines of the terminal."""
    columns = width()

    def rows(part: Part, count: int) -> list[str]:
        left = len(part.paragraphs) - count
        texts = map(user_text.printable, [*part.paragraphs[:count], *[part.more.format(left)] * bool(left)])
        return [
            row
            for text in texts
            for row in (table.wrap(text, columns) if columns and text and not part.is_verbatim else [text])
        ]

    counts = [min(len(part.paragraphs), part.most) if most and part.rank else len(part.paragraphs) for part in parts]
    shown = list(map(rows, parts, counts))
    while most and sum(map(len, shown)) > most:
        # Each keeps its first paragraph as long as it can, and the reasons for a verdict keep a few.
        longer = [at for at, part in enumerate(parts) if part.rank and counts[at] > (part.rank == 1)]
        if not longer:
            break
        at = max(longer, key=lambda at: counts[at] * parts[at].rank)
        counts[at] -= 1
        shown[at] = rows(parts[at], counts[at])
    for row in (row for each in shown for row in each):
        print(row)


def print_sections(sections: Mapping[str, Sequence[str]]) -> None:
    columns = width()
    for label, texts in sections.items():
        lines = [line for text in texts for line in (table.wrap(text, columns - _LABEL) if columns else [text])]
        for position, line in enumerate(lines):
            print(f"{'' if position else label:<{_LABEL}}{line}")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def paint(cell: str) -> str:
        return f"\033[{_COLOURS[cell]}m{cell}\033[0m" if coloured and cell in _COLOURS else cell

    print(table.render(header, rows, width(), paint))
