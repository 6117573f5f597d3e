"""Compares each release with the one before."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import wheels
from lab.api.surface import Surface, family, surface_of
from lab.cache import CHECKOUT, ROOT
from lab.environments import releases, venvs

FOLDER = CHECKOUT / "hfpatch" / "catalog" / "removed"
Name = tuple[str, str]  # a module, and `name`, `Class.member` or `Class(argument=)`
Rows = dict[str, dict[str, list[str]]]  # by module and range


def found_in(library: str) -> Rows:
    """It takes minutes, so the result is kept until there is a new release, or this code changes."""
    package, library = library, library.replace("_", "-")
    known = [each for each in releases.within(library) if each in wheels.urls(library)]
    code = venvs.digest(*(Path(__file__).with_name(each).read_text() for each in ("removals.py", "surface.py")))
    cached = ROOT / f"removed-from-{library}-{known[-1]}-{code}.json"
    if cached.exists():
        return json.loads(cached.read_text())
    with ThreadPoolExecutor(4) as pool:
        surfaces = (surface_of(wheel, package) for wheel in pool.map(lambda each: wheels.opened(library, each), known))
        before = next(surfaces)
        gone: dict[Name, tuple[str, str]] = {}
        rows: Rows = defaultdict(lambda: defaultdict(list))
        for release, after in zip(known[1:], surfaces):
            _carry_over(before, after)
            offered = _offered(after)
            for name in gone.keys() & offered:
                removed_in, row = gone.pop(name)
                rows[name[0]][f">={removed_in},<{release}"].append(row)
            gone.update({name: (release, row) for name, row in _vanished(before, after, offered)})
            before = after
    for (module, _), (removed_in, row) in gone.items():
        rows[module][f">={removed_in}"].append(row)
    found = {module: dict(spans) for module, spans in rows.items()}
    cached.write_text(json.dumps(found))
    return found


def _carry_over(before: Surface, after: Surface) -> None:
    """A name that has become incidental is followed until it really goes."""
    for path in before.keys() & after.keys():
        for name in after[path].incidental & before[path].names.keys():
            after[path].names.setdefault(name, before[path].names[name])


def _offered(surface: Surface) -> set[Name]:
    """A member counts for the classes that inherit it too."""
    classes = {name: path for path, module in surface.items() for name in module.members}

    def members(path: str, name: str, seen: tuple[tuple[str, str], ...] = ()) -> set[str]:
        place = _definition(surface, path, name) or (classes.get(name, ""), name)
        if not place[0] or place in seen:
            return set()
        module, name = surface[place[0]], place[1]
        return module.members[name].union(*(members(place[0], each, (*seen, place)) for each in module.bases[name]))

    found = {(path, name) for path, module in surface.items() for name in (*module.names, *module.incidental)}
    found |= {tuple(path.rsplit(".", 1)) for path in surface if "." in path}  # type: ignore[misc]
    for path, module in surface.items():
        for name in module.names.keys() & classes.keys():
            found |= {(path, _member(name, each)) for each in members(path, name)}
    return found


def _definition(surface: Surface, path: str, name: str) -> Name | None:
    """Where the class that a module calls so is defined, if its members have been read. Names repeat."""
    path, _, name = _followed(surface, f"{path}:{name}").partition(":")
    return (path, name) if path in surface and name in surface[path].members else None


def _vanished(before: Surface, after: Surface, offered: set[Name]) -> Iterator[tuple[Name, str]]:
    """Each with its row: the name, and after `>` where it is to be found."""
    families = {family(path) for path in after}
    earlier, later = _homes(before), _homes(after)
    for path, module in before.items():
        for name, origin in module.names.items():
            home = _followed(before, origin) if origin else ""
            of_a_removed_family = not {family(path), family(home)} <= families
            if (path, name) in offered or of_a_removed_family or name.startswith("__") or name == "_import_structure":
                continue
            new_homes = later[name] - earlier[name]
            if not home and len(new_homes) == 1 and name != "logger":
                home = f"{new_homes.pop()}:{name}"
            yield (path, name), f"{name}>{home.removesuffix(f':{name}')}" if home else name
        for cls, members in module.members.items():
            stays = path if (path, cls) in offered else min(later[cls], default="")
            is_read = stays and _definition(after, stays, cls)
            for each in (_member(cls, member) for member in members) if is_read else ():
                if (stays, each) not in offered:
                    yield (stays, each), each


def _member(cls: str, member: str) -> str:
    return cls + member if member.startswith("(") else f"{cls}.{member}"


def _homes(surface: Surface) -> dict[str, set[str]]:
    """By name, the modules outside the models that define it."""
    found = defaultdict(set)
    for path, module in surface.items():
        for name in () if family(path) not in ("", "auto") else module.names:
            if not module.names[name]:
                found[name].add(path)
    return found


def _followed(surface: Surface, origin: str) -> str:
    """To the module that defines it."""
    for _ in range(8):
        path, _, name = origin.partition(":")
        further = surface[path].names.get(name) if path in surface else None
        origin = further or origin
    return origin
