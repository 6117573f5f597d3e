"""setuptools' setup.cfg."""

from __future__ import annotations

import configparser
from typing import Collection

from hfpatch.project import model
from hfpatch.project.formats import lines
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError, excerpt


def read(text: str, file: str, reading: Reading, include: lines.Include, extras: Collection[str]) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [[None]])[0][0]
        problem = excerpt(str(error).splitlines()[0].replace("'<string>'", "").rpartition("]: ")[2].rstrip(": "))
        raise InputError(f"{file}:{line}" if line else file, f"not a valid setup.cfg: {problem}") from None

    places = model.Places(text, file)
    reading.add_project(
        parser.get("metadata", "name", fallback=""), parser.get("metadata", "version", fallback=""), file
    )
    for link in parser.get("options", "dependency_links", fallback="").split():
        lines.dependency_link(link, places.of(link), reading)
    python = parser.get("options", "python_requires", fallback="")
    reading.add(model.pin("python", python, places.of(python)) if python else None)
    groups = {"": parser.get("options", "install_requires", fallback="")}
    if parser.has_section("options.extras_require"):
        groups.update(parser.items("options.extras_require"))
    for group, value in groups.items():
        found = []
        if not value.strip().startswith("file:"):
            listed = value.splitlines() if "\n" in value else value.split(";")
            texts = filter(None, (each.partition(" #")[0].strip() for each in listed))
            found = [model.requirement(each, places.of(each)) for each in texts]
        elif not group or model.name_of(group) in extras:
            for path in value.strip()[len("file:") :].split(","):
                include(path.strip(), places.of(path.strip()), False)
        reading.add_group(group, found, extras, file)
