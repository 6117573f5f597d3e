"""Pipfile and Pipfile.lock."""

from __future__ import annotations

import json
from typing import Any, Collection

from hfpatch.project import model
from hfpatch.project.formats import index_tables, tables
from hfpatch.project.model import Places, Reading
from hfpatch.project.user_text import InputError, excerpt


def read_pipfile(document: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    _python(tables.get(document, "requires", dict, places), places, reading)
    index_tables.pipenv(tables.get(document, "source", list, places, dict), places, reading)
    for group, key in (("", "packages"), ("dev", "dev-packages")):
        reading.add_group(group, tables.pins(tables.get(document, key, dict, places), places), extras, places.file)


def read_lock(text: str, file: str, reading: Reading, extras: Collection[str]) -> None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(f"{file}:{line}" if line else file, f"not valid JSON: {excerpt(str(error))}") from None
    if not isinstance(document, dict) or "default" not in document:
        raise InputError(file, "this JSON is not a Pipfile.lock")
    places = Places(text, file)
    reading.complete = True
    _python(tables.get(document, "_meta.requires", dict, places), places, reading)
    index_tables.pipenv(tables.get(document, "_meta.sources", list, places, dict), places, reading)
    for group, key in (("", "default"), ("dev", "develop")):
        reading.add_group(group, tables.pins(tables.get(document, key, dict, places), places), extras, file)


def _python(requires: dict[str, Any], places: Places, reading: Reading) -> None:
    if version := tables.get(requires, "python_version", str, places):
        reading.add(model.pin("python", f"=={version}.*", places.of(version)))
