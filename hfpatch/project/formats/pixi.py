"""pixi's tables, in pixi.toml or pyproject.toml, and its lock."""

from __future__ import annotations

import re
from typing import Any, Collection

import yaml

from hfpatch.project import model
from hfpatch.project.formats import index_tables, lines, tables
from hfpatch.project.model import Places, Reading, name_of
from hfpatch.project.user_text import InputError, some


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


def read_lock(text: str, file: str, reading: Reading, extras: Collection[str]) -> None:
    """The default environment, or the one that `extras` names, for linux-64 if it has that."""
    # What follows them is many times longer, and matters only for a package whose address does not name it.
    head, _, rest = text.partition("\npackages:")
    try:
        if re.search(r"[\[{]{20}|(?:- ){20}|^ {200}", re.sub(r"(?<=[\[{])[^\[\]{}]+", "", head), re.MULTILINE):
            raise yaml.YAMLError  # the C parser would crash
        document = yaml.load(head, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, TypeError, RecursionError):
        raise InputError(file, "not a valid pixi.lock") from None
    places = Places(text, file)
    environments = tables.get(
        tables.checked(document, "environments", dict, places), "environments", dict, places, dict
    )
    reading.groups.update(map(name_of, environments))
    chosen = next((each for each in environments if name_of(each) in extras), "default")
    platforms = tables.get(environments.get(chosen, {}), "packages", dict, places, list)
    if not platforms:
        raise InputError(file, "it has no default environment. Name one with --extra")
    if others := [each for each in environments if each != chosen]:
        reading.notes.append(f"Not judged: the environments {some(others, 5)} of {file}. Name one with --extra.")
    reading.complete = True
    named = {
        url: (name, version)
        for url, name, version in re.findall(r"- pypi: (.+)\n  name: (.+)\n(?:  version: (.+))?", rest)
    }
    indexes = [
        model.index(model.EXTRA, it, file) for it in tables.get(environments[chosen], "indexes", list, places, str)
    ]
    reading.index_options += [each for each in indexes if not each.is_pypi]
    for entry in tables.checked(
        platforms.get("linux-64") or next(iter(platforms.values())), "packages", list, places, dict
    ):
        conda, url = tables.get(entry, "conda", str, places), tables.get(entry, "pypi", str, places)
        where = places.of(conda or url)
        if parts := re.fullmatch(r"(.*)/[^/]+/([^/]+)-([^-/]+)-[^-/]+\.(?:conda|tar\.bz2)", conda[:500]):
            pin = lines.conda_spec(f"{parts[2]}=={parts[3]}", where)
            channel = re.sub(r"https://(conda\.anaconda\.org|prefix\.dev|repo\.anaconda\.com)/", "", parts[1])
            reading.add(pin and lines.from_channel(pin, channel))
        elif url:
            name, version = named.get(url, ("", ""))
            pin = model.from_source(name, url, where)
            exact = model.pin(name, "==" + version.strip("'\""), where) if version else pin
            is_of_pypi = url.startswith("https://files.pythonhosted.org/")
            reading.add(exact and exact._replace(location="" if is_of_pypi else url))
