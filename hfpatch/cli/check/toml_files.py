"""pyproject.toml, in the standard form and Poetry's, and the locks of uv and Poetry. Hands other TOML on."""

from __future__ import annotations

import re
import sys
from typing import Any, Collection

from hfpatch.cli._text import InputError, excerpt
from hfpatch.cli.check import lines, model, pipenv, pixi
from hfpatch.cli.check.model import Pin, Places, Reading
from hfpatch.cli.check.tables import checked, fields_of, get, located

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read(text: str, file: str, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    document, places = _parse(text, file), Places(text, file)
    if "dependencies" in document or "pypi-dependencies" in document or "workspace" in document:
        pixi.read(document, places, reading, extras)
    elif "package" in document:
        _lock(document, places, reading)
    elif "packages" in document or "dev-packages" in document:
        pipenv.read_pipfile(document, places, reading, extras)
    elif "project" in document or "tool" in document or "build-system" in document or "dependency-groups" in document:
        _standard(document, places, reading, include, extras)
        _poetry(document, places, reading, extras)
        pixi.read(get(document, "tool.pixi", dict, places), places, reading, extras)
    else:
        raise InputError(file, "this TOML is not a pyproject.toml, a Pipfile, a pixi.toml, or a lock of uv or Poetry")


def _parse(text: str, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"\(at line (\d+)", str(error))
        raise InputError(f"{file}:{line[1]}" if line else file, f"not valid TOML: {excerpt(str(error))}") from None


def _standard(document: Any, places: Places, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    python = get(document, "project.requires-python", str, places)
    reading.add(model.pin("python", python, places.of(python)) if python else None)
    sources = {
        model.name_of(name): source
        for name, source in get(document, "tool.uv.sources", dict, places).items()
        if isinstance(source, dict)
    }

    def pins(texts: list[Any]) -> list[Pin | None]:
        found = [model.requirement(each, places.of(each)) for each in texts if isinstance(each, str)]
        return [each and (located(each.name, sources.get(each.name, {}), each.where) or each) for each in found]

    groups = {
        "": get(document, "project.dependencies", list, places, str),
        **get(document, "project.optional-dependencies", dict, places, list),
        **get(document, "dependency-groups", dict, places, list),
    }
    own_name = model.name_of(get(document, "project.name", str, places))
    members = {group: pins(texts) for group, texts in groups.items()}
    taken = ["", *extras]
    for name in taken:  # a group may name others, as in `all = ["demo[train]"]`
        for group in (each for each in groups if model.name_of(each) == name):
            others = [extra for pin in members[group] if pin and pin.name == own_name != "" for extra in pin.extras]
            others += [str(each.get("include-group")) for each in groups[group] if isinstance(each, dict)]
            taken += [each for each in map(model.name_of, others) if each not in taken]
    for group, found in members.items():
        reading.add_group(
            group, [pin for pin in found if pin and (pin.name != own_name or not own_name)], taken, places.file
        )
    for each in pins(get(document, "tool.uv.override-dependencies", list, places, str)):
        reading.add(each and each._replace(constraint=True, override=True))
    for each in pins(get(document, "tool.uv.constraint-dependencies", list, places, str)):
        reading.add(each and each._replace(constraint=True))
    files = get(document, "tool.setuptools.dynamic.dependencies", dict, places).get("file", [])
    for path in checked([files] if isinstance(files, str) else files, "file", list, places, str):
        include(path, places.of(path), False)
    if (
        not files
        and "dependencies" in get(document, "project.dynamic", list, places)
        and "poetry" not in document.get("tool", ())
    ):
        reading.notes.append(f"{places.file} leaves its dependencies to its build, so they cannot be known from it.")


def _poetry(document: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    tables = [("", get(document, f"tool.poetry.{key}", dict, places)) for key in ("dependencies", "dev-dependencies")]
    for name, group in get(document, "tool.poetry.group", dict, places, dict).items():
        tables.append((name if group.get("optional") else "", get(group, "dependencies", dict, places)))
    in_extras = get(document, "tool.poetry.extras", dict, places, list)
    for group, table in tables:
        for name, value in table.items():
            for each in value if isinstance(value, list) else [value]:
                fields = fields_of(name, each, places)
                found = _poetry_pin(name, fields, places)
                optional = [extra for extra, names in in_extras.items() if name in names and fields.get("optional")]
                for owner in optional or [group]:
                    reading.add_group(owner, [found], extras, places.file)


def _poetry_pin(name: str, fields: dict[str, Any], places: Places) -> Pin | None:
    where = places.of(f"\n{name} ")
    version = get(fields, "version", str, places)
    found = located(name, fields, where)
    if "|" in version:
        found = model.from_source(name, version, where)
    found = found or model.pin(name, _poetry_range(version), where)
    conditions = [f"({markers})"] if (markers := get(fields, "markers", str, places)) else []
    if python := get(fields, "python", str, places):
        either = (re.findall(r"([<>=!~]+)([^,]+)", _poetry_range(each)) for each in re.split(r"\|+", python))
        both = (" and ".join(f"python_full_version {sign} '{bound}'" for sign, bound in each) for each in either)
        conditions += [f"({joined})"] if (joined := " or ".join(filter(None, both))) else []
    if platform := get(fields, "platform", str, places):
        conditions.append(f"sys_platform == '{platform}'")
    return found and found._replace(
        marker=model.marker(" and ".join(conditions), where) if conditions else None,
        extras=frozenset(get(fields, "extras", list, places, str)),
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
    python = get(document, "requires-python", str, places) or get(document, "metadata.python-versions", str, places)
    if python and "|" not in python:
        reading.add(model.pin("python", _poetry_range(python), places.of(python)))
    for package in get(document, "package", list, places, dict):
        name, version = (get(package, key, str, places) for key in ("name", "version"))
        source = get(package, "source", dict, places)
        is_the_project = "editable" in source or "virtual" in source
        if not name or ((is_the_project or not version) and not model.matters(model.name_of(name))):
            continue
        where = places.of(f'\nname = "{name}"\nversion = "{version}"' if version else f'\nname = "{name}"')
        found = model.pin(name, f"=={version}", where) if version else model.from_source(name, "a local folder", where)
        if found and ("git" in source or source.get("type") == "git"):
            address, _, commit = str(source.get("git") or source.get("url")).partition("#")
            commit = commit or source.get("resolved_reference", "HEAD")
            found = found._replace(location=f"git+{address.partition('?')[0]}@{commit}")
        markers = package.get("resolution-markers") or package.get("markers") or []
        listed = (
            [markers] if isinstance(markers, str) else list(markers.values()) if isinstance(markers, dict) else markers
        )
        either = " or ".join(f"({each})" for each in checked(listed, "markers", list, places, str))
        # Poetry marks what an extra brings in. A lock is judged whole.
        either = re.sub(r"""extra [=!]= ["'][^"']*["']""", 'python_version >= "3"', either)
        reading.add(found and found._replace(marker=model.marker(either, where) if either else None, locked=True))
