"""What the grid found, as kept in results/grid.json."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from lab import catalogue
from lab.cache import CHECKOUT
from lab.grid.cells import Cell

FILE = CHECKOUT / "lab" / "results" / "grid.json"

RUNS, WRONG, REFUSED, FAILS = "runs", "wrong", "refused", "fails"


class Verdict(NamedTuple):
    versions: dict[str, str]
    without: str
    patched: str
    faults: list[str]


def record(projects: Mapping[str, Verdict], grid: Mapping[Cell, Verdict]) -> None:
    sections = {"projects": {**projects}, "cells": {" ".join(cell): verdict for cell, verdict in grid.items()}}
    texts = [
        f'"{section}": {{\n' + ",\n".join(f' "{name}": {json.dumps(each)}' for name, each in rows.items()) + "\n}"
        for section, rows in sections.items()
    ]
    FILE.write_text("{\n" + ",\n".join([f'"catalogue": "{catalogue.present()}"', *texts]) + "\n}\n")


def measured_on() -> str:
    return json.loads(FILE.read_text())["catalogue"]


def of_projects() -> dict[str, Verdict]:
    return _section("projects")


def of_cells() -> dict[Cell, Verdict]:
    return {Cell(*name.split()): verdict for name, verdict in _section("cells").items()}


def _section(name: str) -> dict[str, Verdict]:
    return {key: Verdict(*row) for key, row in json.loads(FILE.read_text())[name].items()}
