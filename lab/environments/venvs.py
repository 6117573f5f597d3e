"""Virtual environments for stacks. Each is a list of paths, so all share every torch, package and .pyc file."""

from __future__ import annotations

import datetime
import functools
import hashlib
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from hfpatch.catalog.releases import load_releases
from lab.cache import CHECKOUT, ROOT, environment, once
from lab.environments.interpreters import interpreter
from lab.environments.stacks import LATEST, Stack

_UV = find_uv_bin()  # here, because it is not thread-safe
# These come with the interpreter. From PyPI, torch would be a CUDA build.
_PROVIDED = ("torch", "numpy", "typing-extensions", "setuptools")
_COMPANIONS = ("psutil", "packaging", "PyYAML", "safetensors")
_TOOLS = ("wrapt", "pytest", "cloudpickle", "dill")  # today's, unless the stack pins them


class Environment(NamedTuple):
    python: Path
    base: Path  # the Python that holds torch
    packages: list[Path]

    @property
    def versions(self) -> dict[str, str]:
        return {name: version for name, _, version in (each.name.partition("==") for each in self.packages)}


def uv(*arguments: object, stdin: str = "") -> str:
    command = [_UV, "--quiet", "--no-config", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment())
    if result.returncode:
        raise RuntimeError(f"uv {' '.join(command[3:])} failed:\n{stdin}\n{result.stderr}")
    return result.stdout


def build(stack: Stack, tools: tuple[str, ...] = ()) -> Environment:
    base = interpreter(stack.python, stack.torch)
    tools = (*_TOOLS, *tools)

    def create(folder: Path) -> None:
        uv("venv", "--system-site-packages", "--python", base, folder)
        pins = [name if version == LATEST else f"{name}=={version}" for name, version in stack.pins]
        caps = [_cap_for_torch(name, stack.torch) for name, version in stack.pins if version == LATEST]
        next_day = datetime.date.fromisoformat(stack.day) + datetime.timedelta(days=1)
        chosen = _resolve(base, folder, [*pins, *_COMPANIONS, *caps], "--exclude-newer", f"{next_day}T00:00:00Z")
        chosen = {**_todays(base, tools), **chosen}
        packages = [_install(base, stack.python, requirement) for requirement in chosen.values()]
        _path_file(folder, stack).write_text("".join(f"{package}\n" for package in packages))

    recipe = _digest(stack, stack.day, tools, _PROVIDED, _COMPANIONS)
    label = "-".join(version for _, version in stack.pins[:2])
    folder = once(ROOT / "stacks" / f"{label}-{recipe}", create)
    packages = [Path(line) for line in _path_file(folder, stack).read_text().splitlines()]
    return Environment(folder / "bin" / "python", base, packages)


def without_libraries(python: str, resolution: str) -> Path:
    """A Python with only the test tools and hfpatch's dependencies, these at their "lowest-direct" or "highest"."""
    listed = re.search(r"^dependencies = (.*)$", (CHECKOUT / "pyproject.toml").read_text(), re.MULTILINE)
    assert listed
    dependencies = json.loads(listed[1])

    def create(folder: Path) -> None:
        uv("venv", "--python", interpreter(python), folder)
        uv("pip", "install", "--python", folder, "--resolution", resolution, *dependencies)
        uv("pip", "install", "--python", folder, "pytest", "wrapt")

    return once(ROOT / "stacks" / f"py{python}-{_digest(dependencies, resolution)}", create) / "bin" / "python"


@functools.lru_cache(maxsize=None)
def _todays(base: Path, requirements: tuple[str, ...]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        return _resolve(base, Path(folder), list(requirements))


def _cap_for_torch(package: str, torch: str) -> str:
    """The resolver does not see torch, so it is told of the releases that ask for another one."""
    known = load_releases()[package].items()
    unfit = [f"!={name}" for name, release in known if torch not in SpecifierSet(release.requires.get("torch", ""))]
    return package + ",".join(unfit)


def _digest(*recipe: object) -> str:
    return hashlib.sha1(repr(recipe).encode()).hexdigest()[:6]


def _path_file(folder: Path, stack: Stack) -> Path:
    # Named to be read before any other .pth file, which may import from these paths.
    return folder / "lib" / f"python{stack.python}" / "site-packages" / "00-stack.pth"


def _resolve(base: Path, folder: Path, requirements: list[str], *options: str) -> dict[str, str]:
    overrides = folder / "provided.txt"
    overrides.write_text("".join(f"{name}; sys_platform == 'never'\n" for name in _PROVIDED))
    quiet = ("--no-header", "--no-annotate")
    lines = uv(
        "pip",
        "compile",
        "-",
        "--python",
        base,
        "--override",
        overrides,
        *quiet,
        *options,
        stdin="\n".join(requirements),
    )
    return {canonicalize_name(line.partition("==")[0]): line for line in lines.split()}


def _install(base: Path, python: str, requirement: str) -> Path:
    return once(
        ROOT / "packages" / f"py{python}" / requirement,
        lambda folder: uv("pip", "install", "--no-deps", "--python", base, "--target", folder, requirement),
    )
