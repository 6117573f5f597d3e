"""Values in the tables of a TOML or JSON file, each checked for its form."""

from __future__ import annotations

from typing import Any

from hfpatch.project import model
from hfpatch.project.model import EXTRA, Index, Pin, Places
from hfpatch.project.user_text import InputError, excerpt


def get(table: Any, path: str, shape: type, places: Places, of: Any = object) -> Any:
    """What lies at a dotted path, or an empty one of its shape."""
    *parents, key = path.split(".")
    for parent in parents:
        table = checked(table.get(parent, {}), parent, dict, places)
    return checked(table.get(key, shape()), key, shape, places, of)


def checked(value: Any, key: str, shape: type, places: Places, of: Any = object) -> Any:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, shape) or not all(isinstance(item, of) for item in items):
        raise InputError(places.of(key), f"{excerpt(key)!r} does not have the form that it should")
    return value


def fields_of(name: str, value: Any, places: Places) -> dict[str, Any]:
    return checked({"version": value} if isinstance(value, str) else value, name, dict, places)


def located(name: str, fields: dict[str, Any], where: str) -> Pin | None:
    """A package that comes from a repository, a URL or a folder."""
    if "git" in fields:
        keys = ("resolved_reference", "rev", "ref", "tag", "branch")
        revision = next((f"@{fields[key]}" for key in keys if key in fields), "")
        folder = f"#subdirectory={fields['subdirectory']}" if "subdirectory" in fields else ""
        address = str(fields["git"])
        return model.from_source(
            name, f"{'' if address.startswith('git+') else 'git+'}{address}{revision}{folder}", where
        )
    location = next((str(fields[key]) for key in ("path", "url", "file") if key in fields), "")
    return model.from_source(name, location, where) if location else None


def indexes(fields: dict[str, Any], key: str, places: Places) -> tuple[Index, ...]:
    """By its URL, or by a name that another table explains."""
    named = get(fields, key, str, places)
    return (Index(EXTRA, named) if "://" in named else Index(EXTRA, name=named),) if named else ()


def pins(table: dict[str, Any], places: Places) -> list[Pin | None]:
    """From `name = "==1.0"` and `name = {version = "*", extras = [...]}`, as pipenv and pixi write them."""
    found = []
    for name, value in table.items():
        fields, where = fields_of(name, value, places), places.of(name)
        version, condition = get(fields, "version", str, places), get(fields, "markers", str, places)
        specifier = "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
        pin = located(name, fields, where) or model.pin(name, specifier, where)
        extras = frozenset(get(fields, "extras", list, places, str))
        marker = model.marker(condition, where) if condition else None
        found.append(pin and pin._replace(extras=extras, marker=marker, indexes=indexes(fields, "index", places)))
    return found
