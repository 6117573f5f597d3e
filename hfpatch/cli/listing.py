"""`hfpatch list`: the whole catalogue."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import _output


def register(commands: Any) -> None:
    _output.add_command(commands, "list", main, "list every known bug, whatever is installed")


def main(options: argparse.Namespace) -> int:
    matrix = load_matrix()
    if options.json:
        sections = {"patches": matrix.patches, "advisories": matrix.advisories}
        _output.print_json({name: list(map(_output.entry_fields, entries)) for name, entries in sections.items()})
    else:
        entries = (*matrix.patches, *matrix.advisories)
        rows = [
            (each.id, each.kind, f"{each.readme.summary} Affects {each.required}." + (each.pin and f" Pin {each.pin}."))
            for each in entries
        ]
        _output.print_table(("id", "kind", "bug"), rows)
    for problem in matrix.broken.values():
        print(f"hfpatch: {problem}", file=sys.stderr)
    return int(bool(matrix.broken))
