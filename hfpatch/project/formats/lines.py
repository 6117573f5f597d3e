"""Requirements and constraints files, and the output of `pip freeze`, `pip list` and `conda list`."""

from __future__ import annotations

import re
from typing import Callable, Iterator

from hfpatch.project import model
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, PRE, Index, Pin, Reading
from hfpatch.project.user_text import InputError, excerpt

Include = Callable[[str, str, bool], None]  # a path as written, where, and whether it holds constraints

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)", re.IGNORECASE)
_OTHER_OPTIONS = re.compile(
    "-u|--(no-binary|only-binary|prefer-binary|require-hashes|use-feature|all-releases|only-final|no-deps|upgrade)"
)
_INDEX_OPTIONS = {"-i": MAIN, "-f": LINKS, MAIN: MAIN, EXTRA: EXTRA, LINKS: LINKS}
_PUBLIC_CHANNELS = re.compile(r"(conda-forge|defaults|anaconda|main|pkgs|bioconda|pytorch|nvidia|huggingface)(/.*)?")
_PER_LINE_OPTIONS = re.compile(r"\s--?[A-Za-z]")
_EDITS = re.compile("-e|--editable")
_HEADER = re.compile(r"(package|name)\s+version(\s.*)?|[-\u2500 ]{3,}", re.IGNORECASE)
_ROW = re.compile(r"([\w.-]+)\s+\(?(\d[^\s),]*)\)?(\s.*)?")
_CONDA = re.compile(r"(?:(\S+)::)?([\w.-]+)\s*(.*)")
# The last column of `pip list`, and conda's word for it.
_EDITABLE = re.compile(r"\s+(?!.*-packages)(?:((?:/|[A-Z]:\\).*)|dev_0\s.*)")
_CONDA_EXPORT = re.compile(r"(?:[\w./-]+::)?[\w.-]+=[\w.*+!]+(=\S+)?")
_CHATTER = re.compile(
    r"\[notice\]|WARNING:|DEPRECATION:|You should consider|Using Python |List of packages|Note: you may"
)


def read(
    text: str, file: str, reading: Reading, include: Include, constraint: bool = False, first_line: int = 1
) -> None:
    rows: dict[str, Pin] = {}
    is_from_conda = "# packages in environment at" in text
    reading.hashed |= "--hash=" in text
    for number, line in logical_lines(text, first_line):
        where = f"{file}:{number}"
        found = None
        if _HEADER.fullmatch(line):
            reading.complete = True
        elif line.startswith("-"):
            *first, last = [line] if _EDITS.match(line) else re.split(r"\s+(?=--?[A-Za-z])", line)
            for each in first:
                reading.add(_option(each, where, reading, include, constraint))
            found = _option(last, where, reading, include, constraint)
        elif _CONDA_EXPORT.fullmatch(line):
            found = conda_spec(line, where)
        elif row := _ROW.fullmatch(line):
            listed = model.pin(row[1], f"=={row[2]}", where)
            if listed and is_from_conda and not line.endswith("pypi"):
                listed = listed._replace(conda=True)
            if listed and (folder := _EDITABLE.fullmatch(row[3] or "")):
                listed = listed._replace(location=folder[1] or "file:///develop", conda=False)
            # conda lists a package twice once pip has replaced it.
            if listed and (listed.name not in rows or line.endswith("pypi")):
                rows[listed.name] = listed
            else:
                found = listed if listed and not re.search(r"\s", row[3] or "") else None
        elif not _CHATTER.match(line):
            found = model.requirement(_PER_LINE_OPTIONS.split(line)[0].strip(), where)
        reading.add(found and found._replace(constraint=constraint))
    for listed in rows.values():
        reading.add(listed)


def read_line(line: str, where: str, reading: Reading, include: Include) -> None:
    """One requirement or option."""
    reading.add(_option(line, where, reading, include, False) if line[:1] == "-" else model.requirement(line, where))


def dependency_link(link: str, where: str, reading: Reading) -> None:
    """Of setuptools: a page of links, or one package as `URL#egg=NAME-VERSION`."""
    if egg := re.search(r"[#&]egg=([\w.-]+?)(-\d[\w.]*)?$", link):
        reading.origins += filter(None, [model.from_source(egg[1], link[: egg.start()], where)])
    else:
        reading.index_options.append(model.index(LINKS, link, where))


def logical_lines(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], first_line):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        parts.append(line.rstrip("\\"))
        if not line.endswith("\\"):
            if whole := " ".join("".join(parts).split()):
                yield number - len(parts) + 1, whole
            parts = []


def _option(line: str, where: str, reading: Reading, include: Include, constraint: bool) -> Pin | None:
    match = _OPTION.fullmatch(line)
    option, value = (match[1].lower(), match[2].strip("\"'")) if match else ("", "")
    if option in _INDEX_OPTIONS:
        reading.index_options += [model.index(_INDEX_OPTIONS[option], value, where)] * bool(value)
        return None
    if option in (NO_INDEX, PRE, "--trusted-host"):
        reading.index_options.append(Index(option, value))
        return None
    if _OTHER_OPTIONS.fullmatch(option):
        return None
    if option not in ("-r", "--requirement", "-c", "--constraint", "-e", "--editable"):
        raise InputError(where, f"{excerpt(line.split()[0])!r} is not an option of a requirements file")
    if not value:
        raise InputError(where, f"{option} needs a value")
    if option in ("-e", "--editable"):
        return model.requirement(value, where) if " @ " in value else model.from_source("", value, where)
    include(value, where, constraint or option in ("-c", "--constraint"))
    return None


def conda_spec(text: str, where: str) -> Pin | None:
    """`channel::name=1.2=build`, `name 1.2 build` or `name>=1,<2`. One `=` means any release that begins so."""
    match = _CONDA.fullmatch(text[:1024])
    if not match:
        raise InputError(where, f"{excerpt(text)!r} is not a conda package")
    name, rest = match[2], re.sub(r"([<>=!~,]) ", r"\1", " ".join(match[3].split()))
    if "|" in rest or rest.startswith("["):
        found = model.from_source(name, text, where)
        return found and found._replace(conda=True, location="")
    version = re.split(r" |(?<=[\w*])=", rest)[0]
    if re.match(r"=?[\d*]", version):
        exact = version != rest or not (version.startswith("=") or version.endswith("*"))
        stem = version.lstrip("=").rstrip(".*")
        plain = re.fullmatch(r"[\d.]+", stem) and (not exact or version.endswith("*") or stem.count(".") < 2)
        version = stem and f"=={stem}{'.*' if plain else ''}"
    found = model.pin(name, re.sub(r"([<>]=?[\d.]*\d)\.\*", r"\1", version), where)
    return found and from_channel(found._replace(conda=not rest.endswith("pypi_0")), match[1] or "")


def from_channel(pin: Pin, channel: str) -> Pin:
    """What a channel of the project's own holds is on no index."""
    is_public = not channel or _PUBLIC_CHANNELS.fullmatch(channel)
    return pin if is_public else pin._replace(indexes=(Index("--channel", channel),))
