"""pixi's tables, in pixi.toml or pyproject.toml."""

from __future__ import annotations

from typing import Any, Collection

from hfpatch.cli.check import lines, tables
from hfpatch.cli.check.model import Places, Reading


def read(manifest: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    for group, feature in {"": manifest, **tables.get(manifest, "feature", dict, places, dict)}.items():
        pins = []
        for table in (feature, tables.get(feature, "target.linux-64", dict, places)):
            pins += tables.pins(tables.get(table, "pypi-dependencies", dict, places), places)
            for name, value in tables.get(table, "dependencies", dict, places).items():
                version = tables.get(tables.fields_of(name, value, places), "version", str, places)
                pins.append(lines.conda_spec(f"{name} {version}", places.of(f"\n{name} ")))
        if pins:
            reading.add_group(group, pins, extras, places.file)
