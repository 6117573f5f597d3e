"""pixi's tables, in pixi.toml or pyproject.toml."""

from __future__ import annotations

from typing import Any, Collection

from hfpatch.project.formats import index_tables, lines, tables
from hfpatch.project.model import Places, Reading, name_of


def read(manifest: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    for group, feature in {"": manifest, **tables.get(manifest, "feature", dict, places, dict)}.items():
        pins = []
        if not group or name_of(group) in extras:
            index_tables.pixi(feature, places, reading)
        for table in (feature, tables.get(feature, "target.linux-64", dict, places)):
            pins += tables.pins(tables.get(table, "pypi-dependencies", dict, places), places)
            for name, value in tables.get(table, "dependencies", dict, places).items():
                fields = tables.fields_of(name, value, places)
                pin = lines.conda_spec(f"{name} {tables.get(fields, 'version', str, places)}", places.of(f"\n{name} "))
                channel = next((str(fields[key]) for key in ("channel", "path", "git", "url") if key in fields), "")
                pins.append(pin and lines.from_channel(pin, channel))
        if pins:
            reading.add_group(group, pins, extras, places.file)
