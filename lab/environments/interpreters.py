"""A Python with a CPU build of torch, from conda-forge: PyPI's Linux builds bring gigabytes of CUDA."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from packaging.version import Version

from lab.cache import CHECKOUT, ROOT, once

OLD_NUMPY = "+numpy1"  # after a release of torch, asks for that one beside numpy 1


def has_old_numpy(torch: str) -> bool:
    """Older builds cannot read numpy 2's arrays, and import pkg_resources."""
    return Version(torch) < Version("2.3") or torch.endswith(OLD_NUMPY)


def interpreter(python: str, torch: str = "") -> Path:
    def build(folder: Path) -> None:
        print(f"Installing Python {python}" + (f" with torch {torch} (CPU)" if torch else ""), file=sys.stderr)
        # A process of its own, because rattler's threads would outlive the call.
        subprocess.run([sys.executable, "-m", __name__, python, torch, str(folder)], check=True, cwd=CHECKOUT)

    return once(ROOT / "torch" / f"py{python}-torch{torch}", build) / "bin" / "python"


async def _install(python: str, torch: str, folder: str) -> None:
    import rattler

    specs = [f"python {python}.*"]
    if torch:
        companions = ["numpy <2", "setuptools <70"] if has_old_numpy(torch) else ["numpy"]
        specs += [f"pytorch =={Version(torch).public} cpu*", *companions]
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=ROOT / "conda" / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=ROOT / "conda" / "packages", show_progress=False)


if __name__ == "__main__":
    import asyncio

    asyncio.run(_install(*sys.argv[1:]))
    os._exit(0)  # those threads can crash an interpreter that is shutting down
