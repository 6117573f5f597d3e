"""Runs `uv pip compile`, and reads its answer."""

from __future__ import annotations

import datetime
import functools
import os
import re
import shutil
import subprocess
import sys
from typing import Any, NamedTuple

from hfpatch.catalog.releases import load_releases
from hfpatch.cli._output import CommandError
from hfpatch.cli._text import excerpt
from hfpatch.cli.check.model import name_of
from hfpatch.cli.check.toml_files import tomllib  # type: ignore[attr-defined]
from hfpatch.cli.lock.indexes import Settings

_INSTALL_IT = 'Run pip install "uv>=0.10", or install hfpatch with its extra [lock]'
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build\s+`([\w.-]+)(==[\w.+!]+)`")
_CREDENTIALS = re.compile(r"//[^/@\s]*@")
# They would overrule what is asked here.
_NOT_PASSED_ON = ("UV_EXCLUDE_NEWER", "UV_PYTHON", "UV_RESOLUTION", "UV_WORKING_DIR")


class Request(NamedTuple):
    python: str
    day: datetime.date | None  # the last one whose uploads count. With None, files without a date count too.
    requirements: tuple[str, ...]
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    of_today: tuple[str, ...] = ()  # packages that the day does not limit
    undated: tuple[str, ...] = ()  # pinned packages that only a source without dates has
    alone: bool = False  # without what the requirements need


class Package(NamedTuple):
    version: str  # none, for some that come from a URL
    day: datetime.date | None  # of its first upload
    needs_building: bool


class Answer(NamedTuple):
    packages: dict[str, Package]
    refusal: str = ""  # uv's reason, if the requirements cannot be met


def find() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        if program := shutil.which("uv"):
            return program
        raise CommandError(f"lock needs uv, which is not installed. {_INSTALL_IT}") from None


def progress(text: str) -> None:
    print(f"hfpatch: {excerpt(text, 300)}", file=sys.stderr, flush=True)


class Uv:
    def __init__(self, program: str, scratch: str, settings: Settings, project: str) -> None:
        self._program, self.scratch, self._settings, self._project = program, scratch, settings, project
        self._builder = functools.lru_cache(maxsize=None)(self._find_builder)
        self._answers: dict[Request, Answer] = {}
        self._unbuilt: dict[str, tuple[str, str]] = {}  # by name: the pin, and the build's last words

    def resolve(self, request: Request) -> Answer:
        if request not in self._answers:
            text, refusal = self._compile(request, "pylock.toml", "--format=pylock.toml")
            listed = tomllib.loads(text).get("packages", [])
            self._answers[request] = Answer({each["name"]: _package(each) for each in listed}, refusal)
        return self._answers[request]

    def as_text(self, request: Request, hashed: bool) -> str:
        options = ("--format=requirements.txt", "--annotation-style=line", *["--generate-hashes"] * hashed)
        text, refusal = self._compile(request, "requirements.txt", *options)
        if refusal:
            raise CommandError(f"the index has changed meanwhile, so try again: {refusal}")
        return text

    @property
    def unbuilt(self) -> list[tuple[str, str]]:
        """The pins that were left out since their builds failed, each with its error."""
        return list(self._unbuilt.values())

    def _compile(self, request: Request, name: str, *options: str) -> tuple[str, str]:
        output = os.path.join(self.scratch, name)
        while True:
            done = self._run(request, f"--output-file={output}", *options)
            if not done.returncode:
                with open(output, encoding="utf-8") as file:
                    text = file.read()
                os.remove(output)  # uv would prefer the releases in it
                return text, ""
            if "No solution found" in done.stderr:
                return "", _in_one_line(done.stderr.partition("No solution found")[2].partition("\n")[2])
            unbuilt = _NOT_BUILT.search(done.stderr)
            if not unbuilt or name_of(unbuilt[1]) in self._unbuilt or "build backend" not in done.stderr:
                raise CommandError(_trouble(done.stderr))
            errors = re.findall(r"^\W*(\w*(?:Error|Exception)\b.*)", done.stderr, re.MULTILINE)
            self._unbuilt[name_of(unbuilt[1])] = unbuilt[1] + unbuilt[2], excerpt([*errors[-1:], "no reason"][0], 120)
            progress(f"{unbuilt[1]} cannot be built here, and is left out")

    def _run(self, request: Request, *options: str) -> subprocess.CompletedProcess[str]:
        command = [self._program, "pip", "compile", "-", "--quiet", "--color=never", "--no-header", *options]
        command += [f"--python-version={request.python}", "--no-python-downloads", f"--project={self._project}"]
        command += ["--no-deps"] * request.alone
        command.append(f"--python={sys.executable if request.alone else self._builder(request.python)}")
        # Their source archives need compilers that few machines have, or take an hour.
        command += [f"--only-binary={name}" for name, known in load_releases().items() if _is_compiled(known)]
        if request.day:
            command.append(f"--exclude-newer={_end_of(request.day)}")
            exempt = {**dict.fromkeys(request.of_today, _end_of(today())), **dict.fromkeys(request.undated, "false")}
            command += [f"--exclude-newer-package={name}={limit}" for name, limit in exempt.items()]
        lists = {
            "constraints": request.constraints,
            "overrides": request.overrides,
            "excludes": (*request.excluded, *self._unbuilt),
        }
        for kind, lines in lists.items():
            if lines:
                with open(os.path.join(self.scratch, kind), "w", encoding="utf-8") as file:
                    file.write("\n".join(lines))
                command.append(f"--{kind}={file.name}")
        requirements = [each for each in request.requirements if re.split(r"[^\w.-]", each)[0] not in self._unbuilt]
        # uv takes every linked file as old enough, so links are the last resort.
        links = self._settings.links if request.undated or not request.day else []
        variables = {**self._settings.variables, **os.environ, "UV_NO_WRAP": "1"}
        variables = {name: value for name, value in variables.items() if name not in _NOT_PASSED_ON}
        text = "\n".join([*self._settings.indexes, *links, *requirements, ""])
        return _run(command, text, variables)

    def _find_builder(self, python: str) -> str:
        """The interpreter that reads source archives: that Python if this machine has it, else this one."""
        if python == "{}.{}".format(*sys.version_info):
            return sys.executable
        command = [self._program, "python", "find", "--no-project", "--no-python-downloads", python]
        return _run(command, "", dict(os.environ)).stdout.strip() or sys.executable


def _run(command: list[str], text: str, variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=text, env=variables, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise CommandError(f"uv cannot be run: {error.strerror or error}") from error


def today() -> datetime.date:
    return datetime.datetime.now(datetime.timezone.utc).date()


def _end_of(day: datetime.date) -> str:
    return f"{day + datetime.timedelta(days=1)}T00:00:00Z"


def _is_compiled(releases: dict[str, Any]) -> bool:
    return sum(bool(each.wheels) for each in releases.values()) > len(releases) / 2


def _package(fields: dict[str, Any]) -> Package:
    files = [*fields.get("wheels", ()), fields.get("sdist", {})]
    days = [each["upload-time"].date() for each in files if "upload-time" in each]
    return Package(fields.get("version", ""), min(days, default=None), "sdist" in fields and "wheels" not in fields)


def _in_one_line(text: str) -> str:
    """Of uv's hints, only those about access help here."""
    reason, *hints = re.split(r"\bhint:", re.sub(r"(?m)^\W*(error|cause|Caused by):|[\u00d7\u2500-\u25ff]", "", text))
    line = " ".join(" ".join([reason, *(each for each in hints if re.search("credentials|network", each))]).split())
    line = _CREDENTIALS.sub("//", line)
    return excerpt(line if len(line) < 900 else f"{line[:300]} ... {line[-500:]}", 900)


def _trouble(errors: str) -> str:
    if "unexpected argument" in errors or "invalid value" in errors:
        refused = _in_one_line(errors.strip().splitlines()[0])
        return f"this uv is too old, or one of its settings is wrong: {refused}. {_INSTALL_IT}"
    if re.search("Failed to fetch|Request failed|error sending request", errors):
        return f"the package index cannot be reached: {_in_one_line(errors)}"
    return f"uv failed: {_in_one_line(errors)}"
