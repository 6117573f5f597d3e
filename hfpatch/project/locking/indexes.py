"""The index settings of the user and of the project. uv reads the user's own, and is told of the others."""

from __future__ import annotations

import ast
import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path

from hfpatch.project import model
from hfpatch.project.locking.programs import Programs
from hfpatch.project.model import EXTRA, LINKS, MAIN, NO_INDEX, PRE, Index, Reading
from hfpatch.project.secrets import Secrets, hidden
from hfpatch.project.user_text import ProjectError, excerpt

_TRUSTED = "--trusted-host"
_AS_VARIABLES = {"cert": ["SSL_CERT_FILE"], "client-cert": ["SSL_CLIENT_CERT"], "proxy": ["HTTPS_PROXY", "HTTP_PROXY"]}
_UV_INDEXES = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_FIND_LINKS")


class Settings:
    def __init__(self, reading: Reading, programs: Programs) -> None:
        pins = (*reading.pins, *reading.unnamed, *reading.origins)
        places = [*reading.index_options, *reading.named_indexes.values(), *(it for pin in pins for it in pin.indexes)]
        urls = [*(each.url for each in places), *(pin.location for pin in pins if not pin.path)]
        self.secrets = Secrets(urls, reading.variables)
        self.local_archives = {name for each in set(places) for name in _source_archives(each.url)}

        pip = _of_pip(programs, self.secrets)
        users = [model.index(it, url, "") for it in (MAIN, EXTRA, LINKS) for url in pip.get(it[2:], "").split()]
        users += [Index(_TRUSTED, each) for each in pip.get(_TRUSTED[2:], "").split()]
        self._users_main = next((each for each in users if each.option == MAIN), None)
        self.main = next((each for each in reversed(reading.index_options) if each.option == MAIN), None)
        self.no_index = Index(NO_INDEX) in reading.index_options
        self.takes_prereleases = Index(PRE) in reading.index_options
        if pip.get("no-index", "").lower() in ("1", "true", "yes", "on") and not self.no_index:
            raise ProjectError("pip is set to use no index (no-index), and lock needs one that gives upload dates")

        def values(option: str) -> list[str]:
            listed = (each for each in (*users, *reading.index_options) if each.option == option)
            return list(dict.fromkeys(self.for_uv(each) for each in listed))

        self._listed = [each for each in (*users, *reading.index_options) if each.option in (MAIN, EXTRA)]
        self.links = [f"{LINKS} {each}" for each in values(LINKS)]
        of_uv = _of_uv()
        self.has_several = bool(values(EXTRA) or self.links or re.search("index|links", of_uv, re.IGNORECASE))
        variables = {variable: pip[name] for name, each in _AS_VARIABLES.items() if pip.get(name) for variable in each}
        if values(_TRUSTED):
            variables["UV_INSECURE_HOST"] = " ".join(values(_TRUSTED))
        # pip looks in all indexes. With indexes of uv's own, that would let a stranger's package past them.
        extras_of_uv = len(re.findall(r"index-strategy|extra.index.url|\[\[index|UV_INDEX\b", of_uv, re.IGNORECASE))
        if values(EXTRA) and extras_of_uv <= len(re.findall(r"default *= *true", of_uv)):
            variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
        self.variables = {name: value for name, value in variables.items() if name not in os.environ}

    def indexes(self, without: Index | None) -> list[str]:
        """As lines of a requirements file, which keeps their tokens off the command line."""
        listed = [each for each in dict.fromkeys(self._listed) if not _is_same(each, without)]
        main = [each for each in listed if each.option == MAIN][-1:]
        return [f"{it.option} {self.for_uv(it)}" for it in (*main, *(each for each in listed if each.option == EXTRA))]

    def for_uv(self, index: Index) -> str:
        return Path(index.url).as_uri() if os.path.isabs(index.url) else self.secrets.expanded(index.url)

    def is_the_users(self, index: Index) -> bool:
        return _is_same(index, self._users_main)

    def is_usual(self, index: Index) -> bool:
        """Whether a package comes from there without being bound to it."""
        if self.main and not self.main.is_pypi:
            return _is_same(index, self.main) and not self.has_several
        return index.is_pypi or (self.is_the_users(index) and not self.has_several)


def _is_same(index: Index, other: Index | None) -> bool:
    return other is not None and hidden(index.url).rstrip("/") == hidden(other.url).rstrip("/")


def _source_archives(path: str) -> set[str]:
    """The packages that a local index or page of links offers to build."""
    files = [Path(path), *Path(path).glob("*"), *Path(path).glob("*/*")] if os.path.isabs(path) else []
    texts = (each.read_text(errors="replace") if each.suffix == ".html" else each.name for each in files)
    archive = re.compile(r"(?<![\w.-])([A-Za-z0-9][\w.-]{0,200}?)-\d[\w.+!-]{0,100}\.(?:tar|tgz|tbz|txz|tlz|zip)")
    return {model.name_of(name) for text in texts for name in archive.findall(text)}


def _of_uv() -> str:
    """The user's settings for uv, as text."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or os.path.expanduser("~/.config")
    found = [] if os.environ.get("UV_NO_CONFIG") else [f"{home}/uv/uv.toml", "/etc/uv/uv.toml", "/etc/xdg/uv/uv.toml"]
    files = filter(os.path.isfile, [*found, os.environ.get("UV_CONFIG_FILE", "")])
    texts = [Path(each).read_text(errors="replace") for each in files]
    return " ".join([*texts, *filter(os.environ.get, _UV_INDEXES)])


def _of_pip(programs: Programs, secrets: Secrets) -> dict[str, str]:
    """What `pip install` would go by. It ignores an empty value."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for line in _listed_by_pip(programs, secrets):
        key, _, value = line.partition("=")
        section, _, name = key.partition(".")
        if section in sections:
            sections[section][name] = ast.literal_eval(value)
    variables = {name[4:].lower().replace("_", "-"): it for name, it in os.environ.items() if name.startswith("PIP_")}
    return {name: value for each in (*sections.values(), variables) for name, value in each.items() if value}


def _listed_by_pip(programs: Programs, secrets: Secrets) -> list[str]:
    if os.environ.get("PIP_CONFIG_FILE") == os.devnull:  # pip's way to say that no file counts
        return []
    program = shutil.which("pip", path=programs.variables["PATH"])
    command = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else [program] if program else []
    if not command:
        return []
    done = programs.run([*command, "config", "list"], {})
    if done.returncode:
        said = secrets.in_message(" ".join((done.stdout + done.stderr).split()))
        raise ProjectError(f"pip's settings cannot be read: {excerpt(said, 300)}")
    return done.stdout.splitlines()
