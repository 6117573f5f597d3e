"""An environment that holds just what a resolver chose, with a CPU build in the place of torch."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from packaging.version import Version

from lab.cache import ROOT, once
from lab.environments import venvs
from lab.environments.interpreters import interpreter

# By Python. Each is a download of its own, so the newest that is not newer than the resolved one stands in.
_BUILDS = {"3.8": ("1.13.1",), "3.10": ("2.0.0", "2.1.2", "2.10.0"), "3.11": ("2.0.0", "2.4.1", "2.13.0")}
_OF_CUDA_TORCH = re.compile(r"(torch|torchvision|torchaudio|triton|lit|cmake|nvidia-.*|cuda-.*)")
_FOR_HFPATCH = ("packaging", "pyyaml", "wrapt")


def as_of_today(requirements: str, python: str) -> str:
    """The newest release stands in for a main branch."""
    text = re.sub(r"git\+https://github.com/huggingface/(\w+)\.git", r"\1", requirements)
    return venvs.uv("pip", "compile", "-", "--python", interpreter(python), "--no-header", "--no-annotate", stdin=text)


def pins_in(text: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE))


def torch_for(pins: dict[str, str], python: str) -> str:
    builds = _BUILDS[python]
    return max((each for each in builds if Version(each) <= Version(pins["torch"])), key=Version, default=builds[0])


def install(pins: dict[str, str], python: str) -> Path:
    base = interpreter(python, torch_for(pins, python))
    wanted = [f"{name}=={version}" for name, version in pins.items() if not _OF_CUDA_TORCH.fullmatch(name)]
    wanted += [name for name in _FOR_HFPATCH if name not in pins]
    # torch 1 declares fewer packages than the build that stands in for it imports.
    wanted += [name for name in ("sympy", "mpmath") if "sympy" not in pins]

    def create(folder: Path) -> None:
        venvs.uv("venv", "--python", base, folder)
        venvs.uv("pip", "install", "--no-deps", "--python", folder, *wanted)
        venvs.link_from(base, folder, python, lambda name: name in ("torch", "torchgen", "functorch"))

    return once(ROOT / "projects" / hashlib.sha1(repr((base, wanted)).encode()).hexdigest()[:8], create) / "bin/python"
