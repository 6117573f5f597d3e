"""Reads WHAT: pins, a date, a project, or a model's folder."""

from __future__ import annotations

import datetime
import glob
import json
import os
import re
from dataclasses import dataclass, field
from typing import Any, Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from hfpatch.project import files, model, user_text
from hfpatch.project.locking import uv
from hfpatch.project.locking.providers import distributions
from hfpatch.project.model import Pin, Reading
from hfpatch.project.user_text import InputError, excerpt
from hfpatch.releases import kinds
from hfpatch.releases.cache import SAVED_BY
from hfpatch.releases.installed import meets

WHERE = "--use"
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")
_FIRST_DAY = datetime.date(2019, 9, 26)  # of transformers
_FORMS = "Give pins such as transformers==4.31.0, a date such as 2023-08-01, a folder or a file"


@dataclass
class Asked:
    reading: Reading = field(default_factory=Reading)
    typed: list[Pin] = field(default_factory=list)  # these are met exactly, or not at all
    day: datetime.date | None = None
    is_project: bool = False
    is_dated_by_pins: bool = False  # by the typed ones, and not by a project's history
    files: list[str] = field(default_factory=list)  # a change to any of these calls for another set


def read(what: Sequence[str]) -> Asked:
    asked, paths, of_models = Asked(), [], []
    is_a_models_own = True  # every file of requirements lies beside a model's config
    for text in what:
        if not os.path.exists(text):
            _read_words(text, asked)
            continue
        if not os.path.isdir(text) and not os.path.isfile(text):
            raise InputError(text, "a pipe cannot be read again at the next start. Save it as a file")
        named = [os.path.join(text, name) for name in SAVED_BY] if os.path.isdir(text) else [text]
        configs = [each for each in named if os.path.basename(each) in SAVED_BY]
        asked.files += configs
        has_requirements = os.path.isdir(text) and bool(files.requirement_files(text))
        models = {each: fields for each in configs if (fields := _model_in(each, must_be_json=not has_requirements))}
        saved = [pin for each, fields in models.items() if (pin := _saved_by(each, fields))]
        of_models += saved
        # As a project, the code of a model that names no release would be dated today, unless something else dates it.
        is_dated = not saved and (len(what) > 1 or os.path.exists(os.path.join(text, ".git")))
        has_dated_code = is_dated and glob.glob(os.path.join(glob.escape(text), "*.py"))
        if has_requirements or has_dated_code or not (models or configs == [text]):
            paths.append(os.path.join(os.curdir, text) if text == user_text.STANDARD_INPUT else text)
            is_a_models_own &= bool(saved)
    if paths:
        _read_project(paths, asked)
    elif not (of_models or asked.typed or asked.day):
        raise InputError(what[0], f"it does not say which release saved it. {_FORMS}")
    fitting = _fitting(of_models, asked)
    asked.typed += fitting
    asked.is_dated_by_pins = not paths or (is_a_models_own and bool(fitting))
    _put_typed_first(asked)
    asked.files = [os.path.abspath(each) for each in asked.files]
    return asked


def _read_words(text: str, asked: Asked) -> None:
    joined = re.sub(r"\s*([<>=!~]=+|[<>])\s*", r"\1", text.strip())
    for word in filter(None, re.split(r"[\s,;]+(?![^[]*\])(?![\s,]*[<>=!~])", joined)):
        if _DATE.fullmatch(word):
            day = _day(word)
            if asked.day not in (None, day):
                raise InputError(WHERE, f"there are two dates, {asked.day} and {day}")
            asked.day = day
            continue
        is_pin = re.fullmatch(r"[A-Za-z0-9][\w.-]*(\[[\w, .-]*\])?([<>=!~]=|[<>])[\w.*+!<>=~, -]+", word, re.ASCII)
        # Any other bare word is more likely a mistyped folder, and anyone may have registered that name.
        pin = model.requirement(word, WHERE) if is_pin or model.name_of(word) in distributions() else None
        if not pin or pin.name == "python":
            raise InputError(WHERE, f"{excerpt(word, 200)!r} is not a pin or a date, and no such file exists. {_FORMS}")
        asked.typed.append(pin)
    if not (asked.typed or asked.day):
        raise InputError(WHERE, f"{excerpt(text)!r} names nothing. {_FORMS}")


def _day(word: str) -> datetime.date:
    try:
        day = datetime.date(*map(int, word.split("-")))
    except ValueError as error:
        raise InputError(WHERE, f"{word!r} is not a date: {error}") from None
    if not _FIRST_DAY <= day <= uv.today() + datetime.timedelta(days=1):
        raise InputError(WHERE, f"{day} is not between {_FIRST_DAY} and today")
    return min(day, uv.today())


def _model_in(file: str, must_be_json: bool) -> dict[str, Any]:
    """Its fields, unless it is the `config.json` of some other program."""
    if not os.path.isfile(file):
        return {}
    with user_text.opened(file) as opened:
        try:
            fields = json.load(opened)
        except (ValueError, RecursionError):
            if must_be_json:
                raise InputError(file, "this is not valid JSON") from None
            return {}
    signs = {"model_type", "architectures", "peft_type", SAVED_BY[os.path.basename(file)][1]}
    return fields if isinstance(fields, dict) and signs & fields.keys() else {}


def _saved_by(file: str, fields: dict[str, Any]) -> Pin | None:
    """A model that is made of others, as InternVL is, may say it only for those."""
    library, key = SAVED_BY[os.path.basename(file)]
    parts = [fields] if fields.get(key) else [each for each in fields.values() if isinstance(each, dict)]
    versions = []
    for text in (str(each[key]) for each in parts if each.get(key)):
        try:  # a build from git is nearest to the release that it led to
            versions.append(Version(Version(text).base_version))
        except InvalidVersion:
            raise InputError(file, f"{excerpt(text)!r} is not a version of {library}") from None
    return Pin(library, SpecifierSet(f"=={max(versions)}"), file) if versions else None


def _fitting(of_models: list[Pin], asked: Asked) -> list[Pin]:
    """Of each library the latest, since an earlier one may lack a model, unless a pin rules it out."""

    def version(pin: Pin) -> str:
        return next(iter(pin.specifier)).version

    def is_overruled(pin: Pin) -> bool:
        of_project = (each for each in asked.reading.pins if each.name == pin.name)
        is_typed = any(each.name == pin.name and each.specifier for each in asked.typed)
        return is_typed or any(each.location or not meets(version(pin), each.specifier) for each in of_project)

    latest = {pin.name: pin for pin in sorted(of_models, key=lambda pin: Version(version(pin)))}
    return [pin for pin in latest.values() if not is_overruled(pin)]


def _read_project(paths: list[str], asked: Asked) -> None:
    asked.is_project = True
    reading = asked.reading = files.read(paths, to_lock=True)
    asked.files += [each for each in reading.files if each not in reading.scripts]
    asked.files += [os.path.join(folder, name) for folder in reading.folders for name in files.USUAL_NAMES]
    declared = {pin.name for pin in reading.pins if pin.where not in paths}
    for folder in reading.folders:
        # Some carry a changed copy of a library, which their README installs or their scripts put on the path.
        for name in kinds.LIBRARIES.keys() - declared:
            if os.path.isfile(os.path.join(folder, name, "src", name.replace("-", "_"), "__init__.py")):
                place = os.path.abspath(os.path.join(folder, name))
                reading.add(Pin(name, SpecifierSet(), folder, source=place, location=place))


def _put_typed_first(asked: Asked) -> None:
    """They replace the project's pins of those packages. Where each comes from stays."""
    reading, names = asked.reading, {pin.name for pin in asked.typed}
    reading.origins += [pin for pin in reading.pins if pin.name in names and pin.indexes]
    for pin in reading.pins:
        if pin.name in names and pin.location and not model.matters(pin.name):
            raise InputError(pin.where, f"{pin.name} comes from here, so it is not taken from an index")
    reading.pins = [*asked.typed, *(pin for pin in reading.pins if pin.name not in names)]
    reading.files = reading.files or ["the request"]
