"""Where the lab keeps what it builds, and the environment its processes run in."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
ROOT = Path(os.environ.get("HFPATCH_LAB") or Path.home() / ".cache" / "hfpatch-lab").resolve()


def once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Build `folder` unless a finished one is there. Safe across threads and processes."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".ready").exists():
            if folder.exists():
                shutil.rmtree(folder)
            build(folder)
            (folder / ".ready").touch()
    return folder


def environment(**extra: str) -> dict[str, str]:
    """The caller's variables, less its hfpatch settings, with this checkout importable."""
    # Without bytecode every import compiles anew, which triples the run and spoils every timing.
    unwanted: tuple[str, ...] = ("HFPATCH", "_HFPATCH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
    unwanted += ("PYTEST_CURRENT_TEST",)  # it comes and goes while another thread is here
    return {
        **{name: os.environ[name] for name in os.environ if not name.startswith(unwanted)},
        "HFPATCH_LAB": str(ROOT),
        "PYTHONPATH": str(CHECKOUT),
        "PYTHONNOUSERSITE": "1",
        "OMP_NUM_THREADS": "1",  # a thread pool does not survive a fork
        "USE_HUB_KERNELS": "0",  # the newest transformers would fetch code for a simulated GPU
        "UV_SYSTEM_CERTS": "1",
        "UV_CACHE_DIR": str(ROOT / "uv"),
        **extra,
    }
