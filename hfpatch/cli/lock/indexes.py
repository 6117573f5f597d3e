"""The user's index settings. uv reads its own, and is told of pip's and of those in the project's files."""

from __future__ import annotations

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from hfpatch.cli._output import CommandError
from hfpatch.cli._text import excerpt
from hfpatch.cli.check.model import Reading

_LISTS = ("extra-index-url", "find-links", "trusted-host")
_AS_VARIABLES = {"cert": ["SSL_CERT_FILE"], "client-cert": ["SSL_CLIENT_CERT"], "proxy": ["HTTPS_PROXY", "HTTP_PROXY"]}


class Settings(NamedTuple):
    indexes: list[str]  # as lines of a requirements file, which keeps their tokens off the command line
    links: list[str]  # --find-links, whose files have no dates
    variables: dict[str, str]


def settings(reading: Reading) -> Settings:
    pip = _of_pip()
    options = [(f"--{name}", value) for name in ("index-url", *_LISTS) for value in pip.get(name, "").split()]
    options += reading.index_options
    main = [value for option, value in options if option == "--index-url"][-1:]  # the files' own outranks pip's
    variables = {variable: pip[name] for name, each in _AS_VARIABLES.items() if pip.get(name) for variable in each}

    def values(wanted: str) -> list[str]:
        return list(dict.fromkeys(value for option, value in options if option == wanted))

    if values("--trusted-host"):
        variables["UV_INSECURE_HOST"] = " ".join(values("--trusted-host"))
    if values("--extra-index-url"):  # these are pip's settings, and pip looks in all of them
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        raise CommandError("pip is set to use no index (no-index), and lock needs one that gives upload dates")
    indexes = [f"--index-url {each}" for each in main]
    indexes += [f"--extra-index-url {each}" for each in values("--extra-index-url")]
    return Settings(indexes, [f"--find-links {each}" for each in values("--find-links")], variables)


def _of_pip() -> dict[str, str]:
    """What `pip install` would go by."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for line in _listed_by_pip():
        key, _, value = line.partition("=")
        section, _, name = key.partition(".")
        if section in sections:
            sections[section][name] = ast.literal_eval(value)
    variables = {name[4:].lower().replace("_", "-"): it for name, it in os.environ.items() if name.startswith("PIP_")}
    return {**sections["global"], **sections["install"], **variables}


def _listed_by_pip() -> list[str]:
    if os.environ.get("PIP_CONFIG_FILE") == os.devnull:  # pip's way to say that no file counts
        return []
    program = shutil.which("pip")
    # Not `-m pip`, which would run a pip.py of the project's.
    start = "import sys; del sys.path[0]; import runpy; runpy.run_module('pip', run_name='__main__')"
    command = [sys.executable, "-c", start] if importlib.util.find_spec("pip") else [program] if program else []
    if not command:
        return []
    done = subprocess.run([*command, "config", "list"], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CommandError(
            f"pip's settings cannot be read: {excerpt(' '.join((done.stdout + done.stderr).split()), 300)}"
        )
    return done.stdout.splitlines()
