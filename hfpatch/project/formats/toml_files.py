"""pyproject.toml, in the standard form and Poetry's, and the locks in TOML. Hands other TOML on."""

from __future__ import annotations

import datetime
import glob
import os
import re
import sys
from typing import Any, Collection
from urllib.parse import parse_qsl

from packaging.specifiers import SpecifierSet

from hfpatch.project import model, user_text
from hfpatch.project.formats import index_tables, lines, pipenv, pixi
from hfpatch.project.formats.tables import checked, fields_of, get, indexes, located
from hfpatch.project.model import EXTRA, LINKS, Pin, Places, Reading
from hfpatch.project.user_text import InputError, excerpt

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read(text: str, file: str, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    document, places = _parse(text, file), Places(text, file)
    if os.path.basename(file) == "uv.toml":
        index_tables.uv(document, places, reading)
        _uv_limits(document, places, reading)
    elif "dependencies" in document or "pypi-dependencies" in document or "workspace" in document:
        pixi.read(document, places, reading, extras)
    elif "lock-version" in document:
        _pylock(document, places, reading, extras)
    elif "package" in document:
        _lock(document, places, reading)
    elif "packages" in document or "dev-packages" in document:
        pipenv.read_pipfile(document, places, reading, extras)
    elif "project" in document or "tool" in document or "build-system" in document or "dependency-groups" in document:
        _standard(document, places, reading, include, extras)
        _uv(get(document, "tool.uv", dict, places), places, reading, extras)
        _poetry(document, places, reading, extras)
        index_tables.pdm(document, places, reading)
        pixi.read(get(document, "tool.pixi", dict, places), places, reading, extras)
    else:
        raise InputError(file, "this TOML is not a pyproject.toml, a Pipfile, a pixi.toml, or a lock")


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
        return [each and _from(each, sources.get(each.name, {})) for each in found]

    groups = {"": get(document, "project.dependencies", list, places, str)}
    for table in ("project.optional-dependencies", "dependency-groups"):  # both may have one name
        for group, texts in get(document, table, dict, places, list).items():
            groups[group] = [*groups.get(group, ()), *texts]
    own_name = model.name_of(get(document, "project.name", str, places))
    reading.add_project(
        own_name or get(document, "tool.poetry.name", str, places),
        get(document, "project.version", str, places),
        places.file,
    )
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
    files = get(document, "tool.setuptools.dynamic.dependencies", dict, places).get("file", [])
    for path in checked([files] if isinstance(files, str) else files, "file", list, places, str):
        include(path, places.of(path), False)
    if (
        not files
        and "dependencies" in get(document, "project.dynamic", list, places)
        and "poetry" not in document.get("tool", ())
    ):
        reading.unread(f"{places.file} leaves its dependencies to its build, so they cannot be known from it.")


def _from(pin: Pin, source: dict[str, Any]) -> Pin:
    found = None if "marker" in source else located(pin.name, source, pin.where)
    return found._replace(marker=pin.marker, extras=pin.extras) if found else pin


def _uv(settings: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    index_tables.uv(settings, places, reading)
    for name, value in get(settings, "sources", dict, places).items():
        for source in checked(value if isinstance(value, list) else [value], name, list, places, dict):
            where, owner = places.of(f"\n{name}"), source.get("extra") or source.get("group")
            if source.get("workspace"):
                reading.members.add(model.name_of(name))
            elif not owner or model.name_of(str(owner)) in extras:
                origin = located(name, source, where) or Pin(model.name_of(name), SpecifierSet(), where)
                marker = model.marker(text, where) if (text := get(source, "marker", str, places)) else None
                reading.origins.append(origin._replace(marker=marker, indexes=indexes(source, "index", places)))
    root = glob.escape(os.path.dirname(places.file) or os.curdir)

    def folders(key: str) -> set[str]:
        patterns = (os.path.join(root, each) for each in get(settings, f"workspace.{key}", list, places, str))
        return {os.path.abspath(folder) for each in patterns for folder in glob.glob(each, recursive=True)}

    for folder in sorted(folders("members") - folders("exclude") | {os.path.abspath(os.path.dirname(places.file))}):
        if "workspace" in settings and os.path.isfile(file := os.path.join(folder, "pyproject.toml")):
            with user_text.opened(file) as opened:
                text = opened.read(2**20).decode("utf-8-sig", "replace")
            name = get(_parse(text, file), "project.name", str, Places(text, file))
            reading.origins += filter(None, [name and model.from_source(name, folder, places.file)])
    _uv_limits(settings, places, reading)


def _uv_limits(settings: Any, places: Places, reading: Reading) -> None:
    if limit := settings.get("exclude-newer") or get(settings, "pip", dict, places).get("exclude-newer"):
        try:
            reading.day = datetime.date.fromisoformat(str(limit)[:10])
        except ValueError:
            reading.notes.append(f"{places.of('exclude-newer')} gives no day, and is not followed.")
    sources = {model.name_of(name): it for name, it in get(settings, "sources", dict, places).items()}
    for key in ("override-dependencies", "constraint-dependencies"):
        for text in get(settings, key, list, places, str):
            if pin := model.requirement(text, places.of(text)):
                pin = _from(pin, source) if isinstance(source := sources.get(pin.name), dict) else pin
                reading.add(pin._replace(constraint=True, override=key.startswith("override")))


def _poetry(document: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    index_tables.poetry(document, places, reading)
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
        indexes=indexes(fields, "source", places),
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
    targets = get(document, "metadata.targets", list, places, dict)  # PDM's
    python = python or (get(targets[0], "requires_python", str, places) if len(targets) == 1 else "")
    if python and "|" not in python:
        reading.add(model.pin("python", _poetry_range(python), places.of(python)))
    for package in get(document, "package", list, places, dict):
        name, version = (get(package, key, str, places) for key in ("name", "version"))
        source = get(package, "source", dict, places)
        is_the_project = source.get("editable") == "." or "virtual" in source
        if not name or ((is_the_project or not (version or source)) and not model.matters(model.name_of(name))):
            continue
        where = places.of(f'\nname = "{name}"\nversion = "{version}"' if version else f'\nname = "{name}"')
        found = model.pin(name, f"=={version}", where) if version else model.from_source(name, "a local folder", where)
        found = found and _locked_at(found, source or package, places)
        markers = package.get("resolution-markers") or package.get("markers") or package.get("marker") or []
        listed = (
            [markers] if isinstance(markers, str) else list(markers.values()) if isinstance(markers, dict) else markers
        )
        either = " or ".join(f"({each})" for each in checked(listed, "markers", list, places, str))
        # Poetry marks what an extra brings in. A lock is judged whole.
        either = re.sub(r"""extra [=!]= ["'][^"']*["']""", 'python_version >= "3"', either)
        reading.add(found and found._replace(marker=model.marker(either, where) if either else None, locked=True))


def _pylock(document: Any, places: Places, reading: Reading, extras: Collection[str]) -> None:
    reading.complete = True
    python = get(document, "requires-python", str, places)
    reading.add(model.pin("python", python, places.of(python)) if python else None)
    for key in ("extras", "dependency-groups"):
        reading.groups.update(map(model.name_of, get(document, key, list, places, str)))
    chosen = {*extras, *map(model.name_of, get(document, "default-groups", list, places, str))}

    def answered(test: re.Match[str]) -> str:
        return f"python_version {'>=' if (model.name_of(test[1]) in chosen) != bool(test[2]) else '<'} '3'"

    for package in get(document, "packages", list, places, dict):
        name, version, condition, index = (
            get(package, it, str, places) for it in ("name", "version", "marker", "index")
        )
        where, vcs = places.of(f'\nname = "{name}"'), get(package, "vcs", dict, places)
        source = {"git": vcs.get("url") or vcs.get("path"), "rev": vcs.get("commit-id"), **vcs} if vcs else {}
        source = source or get(package, "directory", dict, places) or get(package, "archive", dict, places)
        origin = located(name, source, where)
        found = model.pin(name, f"=={version}", where) if version else origin or model.pin(name, "", where)
        condition = re.sub(r"""["']([^"']*)["'] +(not +)?in +(?:extras|dependency_groups)""", answered, condition)
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise InputError(where, f"{excerpt(name)!r} is not the name of a package")
        if found:
            reading.add(
                found._replace(
                    location=origin.location if origin else "",
                    indexes=(model.index(EXTRA, index, places.file),) if index else (),
                    marker=model.marker(condition, where) if condition else None,
                    locked=True,
                )
            )


def _locked_at(pin: Pin, source: dict[str, Any], places: Places) -> Pin:
    """`source` is uv's or Poetry's table of that name, or PDM's package itself."""
    url, kind = get(source, "url", str, places), source.get("type")
    if "registry" in source or kind == "legacy":
        registry = get(source, "registry", str, places) or url
        return pin._replace(indexes=(model.index(EXTRA if "://" in registry else LINKS, registry, places.file),))
    if "git" in source or kind == "git":
        address, _, commit = str(source.get("git") or url).partition("#")
        address, _, query = address.partition("?")
        commit = commit or source.get("resolved_reference") or source.get("revision", "HEAD")
        folder = source.get("subdirectory") or dict(parse_qsl(query)).get("subdirectory")
        return pin._replace(location=f"git+{address}@{commit}" + (f"#subdirectory={folder}" if folder else ""))
    paths = (source.get(key) for key in ("editable", "directory", "path", "virtual"))
    return pin._replace(location=url or next((each for each in paths if isinstance(each, str)), ""))
