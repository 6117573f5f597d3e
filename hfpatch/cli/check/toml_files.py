"""pyproject.toml, in the standard form and Poetry's, and the locks of uv and Poetry."""

from __future__ import annotations

import re
import sys
from typing import Any, Collection

from hfpatch.cli._text import InputError, excerpt
from hfpatch.cli.check import lines, model
from hfpatch.cli.check.model import Pin, Places, Reading

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read(text: str, file: str, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    document, places = _parse(text, file), Places(text, file)
    if "package" in document:
        _lock(document, places, reading)
    elif "project" in document or "tool" in document or "build-system" in document or "dependency-groups" in document:
        _standard(document, places, reading, include, extras)
        _poetry(document, places, reading, extras)
    else:
        raise InputError(file, "this TOML is neither a pyproject.toml nor a lock of uv or Poetry")


def _parse(text: str, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"\(at line (\d+)", str(error))
        raise InputError(f"{file}:{line[1]}" if line else file, f"not valid TOML: {excerpt(str(error))}") from None


def _get(table: Any, path: str, shape: type, places: Places, of: Any = object) -> Any:
    """What lies at a dotted path, or an empty one of its shape."""
    *parents, key = path.split(".")
    for parent in parents:
        table = _checked(table.get(parent, {}), parent, dict, places)
    return _checked(table.get(key, shape()), key, shape, places, of)


def _checked(value: Any, key: str, shape: type, places: Places, of: Any = object) -> Any:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, shape) or not all(isinstance(item, of) for item in items):
        raise InputError(places.of(key), f"{excerpt(key)!r} does not have the form that it should")
    return value


def _standard(document: Any, places: Places, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    python = _get(document, "project.requires-python", str, places)
    reading.add(model.pin("python", python, places.of(python)) if python else None)
    sources = {
        model.name_of(name): source
        for name, source in _get(document, "tool.uv.sources", dict, places).items()
        if isinstance(source, dict)
    }

    def pins(texts: list[Any]) -> list[Pin | None]:
        found = [model.requirement(each, places.of(each)) for each in texts if isinstance(each, str)]
        return [each and (_located(each.name, sources.get(each.name, {}), each.where) or each) for each in found]

    groups = {
        "": _get(document, "project.dependencies", list, places, str),
        **_get(document, "project.optional-dependencies", dict, places, list),
        **_get(document, "dependency-groups", dict, places, list),
    }
    for group, texts in groups.items():
        reading.add_group(group, pins(texts), extras, places.file)
    for each in pins(_get(document, "tool.uv.constraint-dependencies", list, places, str)):
        reading.add(each and each._replace(constraint=True))
    files = _get(document, "tool.setuptools.dynamic.dependencies", dict, places).get("file", [])
    for path in _checked([files] if isinstance(files, str) else files, "file", list, places, str):
        include(path, places.of(path), False)
    if (
        not files
        and "dependencies" in _get(document, "project.dynamic", list, places)
        and "poetry" not in document.get("tool", ())
    ):
        reading.notes.append(f"{places.file} leaves its dependencies to its build, so they cannot be known from it.")


def _located(name: str, fields: dict[str, Any], where: str) -> Pin | None:
    location = next((str(fields[key]) for key in ("git", "path", "url") if key in fields), "")
    return model.from_source(name, location, where) if location else None


def _poetry(document: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    tables = [("", _get(document, f"tool.poetry.{key}", dict, places)) for key in ("dependencies", "dev-dependencies")]
    for name, group in _get(document, "tool.poetry.group", dict, places, dict).items():
        tables.append((name if group.get("optional") else "", _get(group, "dependencies", dict, places)))
    in_extras = _get(document, "tool.poetry.extras", dict, places, list)
    for group, table in tables:
        for name, value in table.items():
            for each in value if isinstance(value, list) else [value]:
                fields = _checked({"version": each} if isinstance(each, str) else each, name, dict, places)
                found = _poetry_pin(name, fields, places)
                optional = [extra for extra, names in in_extras.items() if name in names and fields.get("optional")]
                for owner in optional or [group]:
                    reading.add_group(owner, [found], extras, places.file)


def _poetry_pin(name: str, fields: dict[str, Any], places: Places) -> Pin | None:
    where = places.of(f"\n{name} ")
    version = _get(fields, "version", str, places)
    found = _located(name, fields, where)
    if "|" in version:
        found = model.from_source(name, version, where)
    found = found or model.pin(name, _poetry_range(version), where)
    conditions = [f"({markers})"] if (markers := _get(fields, "markers", str, places)) else []
    if python := _get(fields, "python", str, places):
        either = (re.findall(r"([<>=!~]+)([^,]+)", _poetry_range(each)) for each in re.split(r"\|+", python))
        both = (" and ".join(f"python_full_version {sign} '{bound}'" for sign, bound in each) for each in either)
        conditions += [f"({joined})"] if (joined := " or ".join(filter(None, both))) else []
    if platform := _get(fields, "platform", str, places):
        conditions.append(f"sys_platform == '{platform}'")
    return found and found._replace(
        marker=model.marker(" and ".join(conditions), where) if conditions else None,
        extras=frozenset(_get(fields, "extras", list, places, str)),
    )


def _poetry_range(text: str) -> str:
    """`^1.2`, `~1.2`, `1.2.*` and `1.2`, in the standard's words."""
    parts = []
    for sign, version in re.findall(r"([\^~<>=!]*)\s*([^\s,\^~<>=!]+)", text[:1024]):
        numbers = [int(each) for each in re.findall(r"\d{1,9}", re.split(r"[^\d.]", version)[0])]
        if sign in ("^", "~") and numbers:
            first_nonzero = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
            bumped = first_nonzero if sign == "^" else min(1, len(numbers) - 1)
            parts += [f">={version}", "<" + ".".join(map(str, [*numbers[:bumped], numbers[bumped] + 1]))]
        elif version != "*":
            parts.append(f"{'==' if sign in ('', '=') else sign}{version}")
    return ",".join(parts)


def _lock(document: Any, places: Places, reading: Reading) -> None:
    reading.complete = True
    python = _get(document, "requires-python", str, places) or _get(document, "metadata.python-versions", str, places)
    if python and "|" not in python:
        reading.add(model.pin("python", _poetry_range(python), places.of(python)))
    for package in _get(document, "package", list, places, dict):
        name, version = (_get(package, key, str, places) for key in ("name", "version"))
        if not model.matters(model.name_of(name)):
            continue
        where = places.of(f'\nname = "{name}"\nversion = "{version}"' if version else f'\nname = "{name}"')
        found = model.pin(name, f"=={version}", where) if version else model.from_source(name, "a local folder", where)
        markers = package.get("resolution-markers") or package.get("markers") or []
        listed = (
            [markers] if isinstance(markers, str) else list(markers.values()) if isinstance(markers, dict) else markers
        )
        either = " or ".join(f"({each})" for each in _checked(listed, "markers", list, places, str))
        # Poetry marks what an extra brings in. A lock is judged whole.
        either = re.sub(r"""extra == ["'][^"']*["']""", 'python_version >= "3"', either)
        reading.add(found and found._replace(marker=model.marker(either, where) if either else None))
