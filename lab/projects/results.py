"""What the projects' session found, what must hold of that, and the table in its report."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from lab import catalogue
from lab.cache import CHECKOUT

FILE = CHECKOUT / "lab" / "results" / "projects.json"
PAGE = catalogue.REPORTS / "projects.md"
WAYS = ("plain", "patched", "locked")


def projects() -> dict[str, dict[str, str]]:
    return yaml.load(Path(__file__).with_name("projects.yaml").read_text(), yaml.BaseLoader)


def load() -> dict[str, dict[str, Any]]:
    return json.loads(FILE.read_text()) if FILE.exists() else {}


def record(name: str, found: dict[str, Any]) -> None:
    every = {**load(), name: {**found, "catalogue": catalogue.present()}}
    FILE.write_text(json.dumps({each: every[each] for each in projects() if each in every}, indent=1) + "\n")


def faults() -> Iterator[str]:
    for name, found in load().items():
        for way in WAYS:
            runs = "loss" in found[way]
            if found["check"].get(way) not in (runs, None):
                yield f"{name}, {way}: check said that it {'will not start' if runs else 'starts'}"
            if not runs and not found[way]["diagnosis"]:
                yield f"{name}, {way}: diagnose does not know {found[way]['error']}"
        if "error" in found.get("helped", {}):
            yield f"{name}, with {projects()[name]['and_today']}: {found['helped']['error']}"
        if "loss" in found["plain"] and found["patched"] != found["plain"]:
            yield f"{name}: hfpatch changed a run that worked"


def figure() -> str:
    plain, patched, locked = (sum("loss" in each[way] for each in load().values()) for way in WAYS)
    without_a_lock = f"{plain} runs as it resolves today, {patched} with hfpatch"
    return f"Of {len(load())} public projects, {without_a_lock}, and **{locked} from `hfpatch lock`**"


def measured_on() -> str:
    """The sentence for the oldest of the results."""
    stamps = [each["catalogue"] for each in load().values()]
    return catalogue.sentence(next((each for each in stamps if each != catalogue.present()), stamps[0]))


def page() -> str:
    """The page as it is, with its table written anew."""
    rows = ["| Project | Today | Plain | With hfpatch | Locked, with hfpatch | The lock |", "| --- " * 6 + "|"]
    for name, found in load().items():
        plain, patched, locked = ("runs" if "loss" in found[way] else f"`{found[way]['diagnosis']}`" for way in WAYS)
        if "loss" in found.get("helped", {}):
            patched += f"; runs with `{'` and `'.join(projects()[name]['and_today'].split())}`"
        today, lock = (f"transformers {found[key]['transformers']}" for key in ("today", "lock"))
        title, python = projects()[name]["title"], projects()[name]["python"]
        cells = title, f"Python {python}, {today}", plain, patched, locked, f"{found['day']}, {lock}"
        rows.append(f"| {' | '.join(cells)} |")
    table = "\n".join([*rows, "", measured_on()])
    return re.sub(r"(?m)^\| Project .*\n(?:\|.*\n)*\nMeasured on .*", lambda _: table, PAGE.read_text())
