"""Runs `uv pip compile`, and reads its answer."""

from __future__ import annotations

import datetime
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from hfpatch.catalog.releases import load_releases
from hfpatch.project.formats.toml_files import tomllib  # type: ignore[attr-defined]
from hfpatch.project.locking.indexes import Settings
from hfpatch.project.locking.programs import Programs
from hfpatch.project.model import EXTRA, LINKS, Index, name_of
from hfpatch.project.user_text import ProjectError, excerpt

OWN_NAME = "hfpatch-lock"  # of the project that uv is given

_INSTALL_IT = 'Run pip install "uv>=0.10", or install hfpatch with its extra [lock]'
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build\s+`([\w.-]+)(==[\w.+!]+)`")
_NOT_READ = re.compile(r"Building source distributions for `([\w.-]+)` is disabled")
# They would overrule what is asked here.
_NOT_PASSED_ON = ("UV_EXCLUDE_NEWER", "UV_PYTHON", "UV_RESOLUTION", "UV_WORKING_DIR", "UV_PROJECT", "UV_NO_SOURCES")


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
    bound: tuple[tuple[str, Index], ...] | None = None  # in place of the project's packages that have one index
    without: Index | None = None  # it is not asked
    ahead: tuple[Index, ...] = ()  # the first of these that has a package gives it
    wheels_only: bool = False
    lowest: bool = False  # the oldest release that fits, and not the newest
    preferred: tuple[tuple[str, str], ...] = ()  # installed releases, which stay if they fit


class Package(NamedTuple):
    version: str  # none, for some that come from a URL
    day: datetime.date | None  # of its first upload
    needs_building: bool
    url: str = ""  # of the file to install, with its hash
    hashes: frozenset[str] = frozenset()  # of all files for this machine
    direct: str = ""  # the URL or the commit that it comes from, in place of an index


class Answer(NamedTuple):
    packages: dict[str, Package]
    refusal: str = ""  # uv's reason, if the requirements cannot be met


class BuildError(ProjectError):
    """A source archive cannot be built here."""


def find(path: str | None = None) -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        if program := shutil.which("uv", path=path):
            return program
        raise ProjectError(f"lock needs uv, which is not installed. {_INSTALL_IT}") from None


def progress(text: str) -> None:
    print(f"hfpatch: {excerpt(text, 300)}", file=sys.stderr, flush=True)


class Uv:
    """uv runs in a folder of its own. In the project's it would read settings, and start interpreters, from there."""

    def __init__(self, programs: Programs, settings: Settings) -> None:
        self._program, self._programs, self.settings = find(programs.variables["PATH"]), programs, settings
        self._builder = functools.lru_cache(maxsize=None)(self._find_builder)
        self._answers: dict[Request, Answer] = {}
        self.bound: dict[str, Index] = {}  # the packages that come from one index only
        self.never_built = set(settings.local_archives)  # their builds would run the project's code
        self.unread: set[str] = set()  # those of them whose requirements only a build would give
        self.unbuilt: dict[str, tuple[str, str]] = {}  # left out: the pin, and the last words of its build
        self.provided: dict[str, str] = {}  # never fetched, not even for a build: the installed version, if any

    def forget(self) -> None:
        self._answers.clear()

    def bind(self, name: str, index: Index) -> None:
        self.bound[name] = index
        self.unbuilt.pop(name, None)
        self._answers = {request: each for request, each in self._answers.items() if request.bound is not None}

    def resolve(self, request: Request) -> Answer:
        if request not in self._answers:
            text, refusal = self._compile(request, "--output-file=pylock.toml")
            listed = tomllib.loads(text).get("packages", [])
            self._answers[request] = Answer({each["name"]: _package(each) for each in listed}, refusal)
        return self._answers[request]

    def as_text(self, request: Request, hashed: bool) -> str:
        options = ("--output-file=locked.txt", "--annotation-style=line", *["--generate-hashes"] * hashed)
        text, refusal = self._compile(request, *options)
        if refusal:
            raise ProjectError(f"the index has changed meanwhile, so try again: {refusal}")
        return text

    def install(self, request: Request, target: str, *options: str) -> None:
        """From the same sources as `resolve`."""
        folder = Path(tempfile.mkdtemp(dir=self._programs.scratch))
        options = (*(f"--only-binary={name}" for name in self.never_built), *options)
        done = self._run(request, folder, "install", "-r", "-", "-r", "pyproject.toml", f"--target={target}", *options)
        if done.returncode:
            errors = self.settings.secrets.in_message(done.stderr) or f"it ended with status {done.returncode}"
            raise (BuildError if _NOT_BUILT.search(errors) and "build backend" in errors else ProjectError)(
                _trouble(errors)
            )

    def _compile(self, request: Request, output: str, *options: str) -> tuple[str, str]:
        name = output.partition("=")[2]
        while True:
            folder = Path(tempfile.mkdtemp(dir=self._programs.scratch))
            if request.preferred:  # uv takes its preferences from the file that it is about to replace
                rows = (f"[[packages]]\nname = '{each}'\nversion = '{it}'\n" for each, it in request.preferred)
                (folder / name).write_text("lock-version = '1.0'\ncreated-by = 'uv'\n" + "".join(rows))
            form = "--format=" + ("pylock.toml" if name == "pylock.toml" else "requirements.txt")
            done = self._run(request, folder, "compile", "-", "pyproject.toml", "--no-header", output, form, *options)
            if not done.returncode:
                return (folder / name).read_text(encoding="utf-8"), ""
            errors = self.settings.secrets.in_message(done.stderr)
            if "No solution found" in errors:
                return "", _in_one_line(errors.partition("No solution found")[2].partition("\n")[2])
            unread, unbuilt = _NOT_READ.search(errors), _NOT_BUILT.search(errors)
            if unread and unread[1] in self.never_built - self.unread:
                self.unread.add(unread[1])
                continue
            if not unbuilt or name_of(unbuilt[1]) in (*self.unbuilt, *self.bound) or "build backend" not in errors:
                raise ProjectError(_trouble(errors))
            last = [*re.findall(r"^\W*(\w*(?:Error|Exception)\b.*)", errors, re.MULTILINE)[-1:], "no reason"][0]
            self.unbuilt[name_of(unbuilt[1])] = unbuilt[1] + unbuilt[2], excerpt(last, 120)
            progress(f"{unbuilt[1]} cannot be built here, and is left out")

    def _run(self, request: Request, folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        unbuilt = () if request.bound else self.unbuilt  # whether one index has it is a real question
        settings, left_out = self.settings, (*request.excluded, *unbuilt, *self.unread, *self.provided)
        requirements = [(re.split(r"[^\w.-]", each)[0], each) for each in request.requirements]
        requirements = [(name, each) for name, each in requirements if name not in left_out]
        bound = dict(request.bound or ()) if request.bound is not None or settings.no_index else self.bound
        sources = {name: bound[name] for name, each in requirements if name in bound and " @ " not in each}
        command = [self._program, "pip", *arguments, "--quiet", "--color=never"]
        command += [f"--python-version={request.python}", "--no-python-downloads"]
        command += ["--resolution=lowest-direct"] * request.lowest
        command += ["--no-deps"] * request.alone + ["--prerelease=allow"] * settings.takes_prereleases
        command += ["--no-index"] * (settings.no_index and not request.bound)
        command.append(f"--python={sys.executable if request.alone else self._builder(request.python)}")
        # Their source archives need compilers that few machines have, or take an hour.
        wheels_only = {name for name, known in load_releases().items() if _is_compiled(known)}
        wheels_only = {":all:"} if request.wheels_only else wheels_only | (set() if request.alone else self.never_built)
        command += [f"--only-binary={name}" for name in wheels_only]
        if request.day:
            command.append(f"--exclude-newer={_end_of(request.day)}")
            exempt = {**dict.fromkeys(request.of_today, _end_of(today())), **dict.fromkeys(request.undated, "false")}
            command += [f"--exclude-newer-package={name}={limit}" for name, limit in exempt.items()]
        lists = {"constraints": request.constraints, "overrides": request.overrides, "excludes": left_out}
        lists["build-constraints"] = tuple(f"{name}<0" for name in self.provided)
        for kind, lines in lists.items():
            if lines:
                (folder / kind).write_text(settings.secrets.expanded("\n".join(lines)), encoding="utf-8")
                command.append(f"--{kind}={kind}")
        (folder / "pyproject.toml").write_text(self._project(sources, request.ahead), encoding="utf-8")
        changes = {**settings.variables, **dict.fromkeys(_NOT_PASSED_ON), "UV_NO_WRAP": "1"}
        if request.ahead or request.bound:  # with any other, uv takes a refused password for a missing package
            changes["UV_INDEX_STRATEGY"] = "first-index"
        if request.ahead and os.environ.get("UV_NO_CONFIG"):  # it would hide the indexes in that file
            (folder / "uv.toml").write_text("".join(self._table("index", each) for each in request.ahead))
            changes.update(UV_NO_CONFIG=None, UV_CONFIG_FILE="uv.toml")
        # uv takes every linked file as old enough, so links are the last resort.
        links = settings.links if request.undated or settings.no_index or not request.day else []
        if request.bound is not None:  # uv reports a refused password only for an index that is listed
            links = [f"{EXTRA} {settings.for_uv(each)}" for _, each in request.bound if each.option != LINKS]
        text = "\n".join(
            [*settings.indexes(request.without), *links, *(settings.secrets.expanded(it) for _, it in requirements), ""]
        )
        return self._programs.run(command, changes, text, str(folder))

    def _project(self, sources: dict[str, Index], ahead: Sequence[Index]) -> str:
        """The one way to tell uv that a package comes from one index."""
        names = {each: each.name or f"index-{at}" for at, each in enumerate(dict.fromkeys([*ahead, *sources.values()]))}
        text = f"[project]\nname = '{OWN_NAME}'\nversion = '0'\ndependencies = {list(sources)}\n[tool.uv.workspace]\n"
        for index, name in names.items():
            text += self._table("tool.uv.index", index._replace(name=name)) + "explicit = true\n" * (index not in ahead)
        text += "[tool.uv.sources]\n"
        return text + "".join(f"{name} = {{index = {json.dumps(names[it])}}}\n" for name, it in sources.items())

    def _table(self, key: str, index: Index) -> str:
        form = "flat" if index.option == LINKS else "simple"
        fields = {"name": index.name, "url": self.settings.for_uv(index), "format": form}
        return f"[[{key}]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items() if value)

    def _find_builder(self, python: str) -> str:
        """The interpreter that reads source archives: that Python if this machine has it, else this one."""
        if python == "{}.{}".format(*sys.version_info):
            return sys.executable
        command = [self._program, "python", "find", "--no-project", "--system", "--no-python-downloads", python]
        return self._programs.run(command, dict.fromkeys(_NOT_PASSED_ON)).stdout.strip() or sys.executable


def today() -> datetime.date:
    return datetime.datetime.now(datetime.timezone.utc).date()


def _end_of(day: datetime.date) -> str:
    return f"{day + datetime.timedelta(days=1)}T00:00:00Z"


def _is_compiled(releases: dict[str, Any]) -> bool:
    return sum(bool(each.wheels) for each in releases.values()) > len(releases) / 2


def _package(fields: dict[str, Any]) -> Package:
    files = [*fields.get("wheels", ()), fields.get("sdist", {})]
    days = [each["upload-time"].date() for each in files if "upload-time" in each]
    best = max(fields.get("wheels") or files, key=lambda each: _fit(each.get("url", "")))
    url = best.get("url", "") + "".join(
        f"#sha256={it}" for key, it in best.get("hashes", {}).items() if key == "sha256"
    )
    hashes = frozenset(it for each in files for it in each.get("hashes", {}).values())
    needs_building = "sdist" in fields and "wheels" not in fields
    return Package(fields.get("version", ""), min(days, default=None), needs_building, url, hashes, _direct(fields))


def _direct(fields: dict[str, Any]) -> str:
    source = fields.get("vcs") or fields.get("archive") or fields.get("directory")
    if not source:
        return ""
    url = source.get("url") or Path(source["path"]).absolute().as_uri()
    url = f"{source['type']}+{url}@{source['commit-id']}" if "vcs" in fields else url
    return url + (f"#subdirectory={source['subdirectory']}" if source.get("subdirectory") else "")


def _fit(wheel: str) -> tuple[bool, bool, bool]:
    """uv lists only wheels that fit. The most specific is best."""
    python, abi, platform = ["", "", *wheel.partition(".whl")[0].split("-")][-3:]
    return platform != "any", abi not in ("none", "abi3"), python.startswith("cp")


def _in_one_line(text: str) -> str:
    """Of uv's hints, only those about access help here."""
    reason, *hints = re.split(r"\bhint:", re.sub(r"(?m)^\W*(error|cause|Caused by):|[\u00d7\u2500-\u25ff]", "", text))
    line = " ".join(" ".join([reason, *(each for each in hints if re.search("credentials|network", each))]).split())
    return excerpt(line if len(line) < 900 else f"{line[:300]} ... {line[-500:]}", 900)


def _trouble(errors: str) -> str:
    if "unexpected argument" in errors or "invalid value" in errors:
        refused = _in_one_line(errors.strip().splitlines()[0])
        return f"this uv is too old, or one of its settings is wrong: {refused}. {_INSTALL_IT}"
    if re.search("No space left on device|quota exceeded", errors):
        return f"the disk is full: {_in_one_line(errors)}"
    if re.search("Failed to fetch|Request failed|error sending request", errors):
        return f"the package index cannot be reached: {_in_one_line(errors)}"
    return f"uv failed: {_in_one_line(errors)}"
