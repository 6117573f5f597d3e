"""Virtual environments for stacks. Each is a list of paths, so all share every torch, package and .pyc file."""

from __future__ import annotations

import datetime
import functools
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from hfpatch.catalog.releases import load_releases
from lab.cache import CHECKOUT, ROOT, environment, once
from lab.environments.interpreters import interpreter
from lab.environments.stacks import ABSENT, LATEST, WITH_TORCH, Stack

_UV = find_uv_bin()  # here, because it is not thread-safe
# These come with the interpreter. From PyPI, torch would be a CUDA build.
_PROVIDED = ("torch", "numpy", "typing-extensions", "setuptools")
_FOR_CUDA_TORCH = ("torchvision",)  # its wheels do not load beside a CPU build
# What a package, or one release of it, imports and would not get: through torchvision, or undeclared.
_ALSO_NEEDED = {"sentence-transformers": "pillow", "trl==0.2.0": "datasets", "trl==0.7.3": "peft"}
_COMPANIONS = ("psutil", "packaging", "PyYAML", "safetensors")
_FIRST_SAFETENSORS = "2022-09-22"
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
    replaced = [name for name, _ in stack.pins if name in WITH_TORCH]

    def create(folder: Path) -> None:
        uv("venv", *[] if replaced else ["--system-site-packages"], "--python", base, folder)
        wanted = [pin for pin in stack.pins if pin[1] != ABSENT]
        pins = [name if version == LATEST else f"{name}=={version}" for name, version in wanted]
        caps = [_cap_for_torch(name, stack.torch) for name, version in stack.pins if version == LATEST]
        caps += [_ALSO_NEEDED[each] for each in (*dict(wanted), *pins) if each in _ALSO_NEEDED]
        next_day = datetime.date.fromisoformat(stack.day) + datetime.timedelta(days=1)
        provided = [name for name in _PROVIDED if name not in dict(wanted)]
        companions = [each for each in _COMPANIONS if each != "safetensors" or stack.day >= _FIRST_SAFETENSORS]
        cutoff = ("--exclude-newer", f"{next_day}T00:00:00Z")
        chosen = _resolve(base, folder, [*pins, *companions, *caps], provided, *cutoff)
        chosen = {**_todays(base, tools), **chosen}
        packages = [_install(base, stack.python, requirement) for requirement in chosen.values()]
        _path_file(folder, stack.python).write_text("".join(f"{package}\n" for package in packages))
        if replaced:
            link_from(base, folder, stack.python, lambda name: name not in replaced)
            places = [*packages, *[folder / "with-torch"] * ("setuptools" not in replaced)]
            for file in (each for place in places for each in place.glob("distutils-precedence.pth")):
                shutil.copy(file, _path_file(folder, stack.python).parent)

    recipe = digest(stack, stack.day, tools, _PROVIDED, _COMPANIONS)
    label = "-".join(version for _, version in stack.pins[:2])
    folder = once(ROOT / "stacks" / f"{label}-{recipe}", create)
    packages = [Path(line) for line in _path_file(folder, stack.python).read_text().splitlines()]
    python = folder / "bin" / "python"
    return Environment(python, python if replaced else base, packages)


def link_from(base: Path, folder: Path, python: str, keeps: Callable[[str], bool]) -> None:
    """Gives an environment some of the packages that came with torch, behind its own."""
    links = folder / "with-torch"
    links.mkdir()
    for each in _path_file(base.parent.parent, python).parent.iterdir():
        name = re.split(r"[-.]", each.name)[0]
        if keeps({"pkg_resources": "setuptools", "_distutils_hack": "setuptools"}.get(name, name)):
            (links / each.name).symlink_to(each)
    _path_file(folder, python).with_name("01-torch.pth").write_text(f"{links}\n")


def without_libraries(python: str, resolution: str) -> Path:
    """A Python with only the test tools and hfpatch's dependencies, these at their "lowest-direct" or "highest"."""
    lists = re.findall(r"^(?:dependencies|lock) = (.*)$", (CHECKOUT / "pyproject.toml").read_text(), re.MULTILINE)
    dependencies = [each for listed in lists for each in json.loads(listed)]

    def create(folder: Path) -> None:
        uv("venv", "--python", interpreter(python), folder)
        uv("pip", "install", "--python", folder, "--resolution", resolution, *dependencies)
        uv("pip", "install", "--python", folder, "pytest", "wrapt")

    return once(ROOT / "stacks" / f"py{python}-{digest(dependencies, resolution)}", create) / "bin" / "python"


@functools.lru_cache(maxsize=None)
def _todays(base: Path, requirements: tuple[str, ...]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        return _resolve(base, Path(folder), list(requirements), _PROVIDED)


def _cap_for_torch(package: str, torch: str) -> str:
    """The resolver does not see torch, so it is told of the releases that ask for another one."""
    known = load_releases()[package].items()
    unfit = [f"!={name}" for name, release in known if torch not in SpecifierSet(release.requires.get("torch", ""))]
    return package + ",".join(unfit)


def digest(*recipe: object) -> str:
    return hashlib.sha1(repr(recipe).encode()).hexdigest()[:6]


def _path_file(folder: Path, python: str) -> Path:
    # Named to be read before any other .pth file, which may import from these paths.
    return folder / "lib" / f"python{python}" / "site-packages" / "00-stack.pth"


def _resolve(
    base: Path, folder: Path, requirements: list[str], provided: Sequence[str], *options: str
) -> dict[str, str]:
    overrides = folder / "provided.txt"
    overrides.write_text("".join(f"{name}; sys_platform == 'never'\n" for name in (*provided, *_FOR_CUDA_TORCH)))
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
        # By that name dill knows an installed module. It pickles any other whole, and datasets then fails.
        ROOT / "site-packages" / f"py{python}" / requirement,
        lambda folder: uv("pip", "install", "--no-deps", "--python", base, "--target", folder, requirement),
    )
