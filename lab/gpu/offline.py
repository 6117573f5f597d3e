"""The libraries for a machine that has no network. torch and numpy are that machine's own."""

from __future__ import annotations

import subprocess
import sys
import zipfile
from pathlib import Path

FOLDER = Path(__file__).parent / "wheels"
# accelerate and transformers. Between them, they need most patches about placement.
STACKS = [("0.17.1", "4.27.4"), ("0.21.0", "4.31.0"), ("0.29.3", "4.38.2"), ("1.2.1", "4.47.1")]
# For all of them. setuptools brings pkg_resources and distutils, which the old ones import.
_SHARED = ("huggingface-hub==0.24.7", "safetensors", "regex", "psutil", "wrapt", "pytest", "setuptools<80")
_MORE = {"4.47.1": ("tokenizers==0.21.0",)}  # its models cannot be imported without
_PLATFORMS = ("manylinux2014_x86_64", "manylinux_2_28_x86_64")


def fetch(python: str) -> None:
    def download(folder: str, *requirements: str) -> None:
        target = ["--only-binary=:all:", f"--python-version={python}", *(f"--platform={each}" for each in _PLATFORMS)]
        command = [sys.executable, "-m", "pip", "download", "--quiet", *target, f"--dest={FOLDER / folder}"]
        subprocess.run([*command, *requirements], check=True)

    download(f"py{python}", *_SHARED)
    for accelerate, transformers in STACKS:
        pins = f"accelerate=={accelerate}", f"transformers=={transformers}", *_MORE.get(transformers, ())
        download(accelerate, "--no-deps", *pins)
    print(f"The wheels are in {FOLDER}")


def unpack(scratch: Path) -> dict[str, list[Path]]:
    """For each stack, the folders to import from."""
    shared = f"py{sys.version_info[0]}.{sys.version_info[1]}"
    for name in (shared, *(accelerate for accelerate, _ in STACKS)):
        wheels = list((FOLDER / name).glob("*.whl"))
        if not wheels:
            sys.exit(f"{FOLDER / name} has no wheels. With a network, run: python -m lab.gpu --fetch {shared[2:]}")
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(scratch / name)
    return {f"accelerate {a}, transformers {t}": [scratch / a, scratch / shared] for a, t in STACKS}
