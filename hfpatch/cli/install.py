"""`hfpatch install` and `uninstall`: hfpatch at every start of this environment's Python.

It is a .pth file, because a sitecustomize in site-packages would lose to Debian's own. PEP 829 retires the
import lines of such files, so from Python 3.15 on a .start file stands beside it.
"""

from __future__ import annotations

import argparse
import os
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import hfpatch
from hfpatch.cli import _output

# Late in the alphabet, so that it runs after the .pth file of an editable install.
_NAME = "zz-hfpatch.pth"
# Every release must recognise this line, to remove what an earlier one wrote.
_MARK = b"# Written by `hfpatch install`. `hfpatch uninstall` removes it.\n"
# The file outlives `pip uninstall hfpatch`, and must then do nothing.
_CONTENT = _MARK + (
    rb'import sys; exec("try:\n import hfpatch\nexcept ImportError:\n'
    rb" if sys.exc_info()[1].name != 'hfpatch': raise"
    b'")\n'
)
# A .start file can only name a function. That must outlive hfpatch too, so it lies in a module of its own.
_FOR_PEP_829 = {
    "_zz_hfpatch.py": _MARK
    + b"def start():\n    try:\n        import hfpatch\n    except ImportError as error:\n"
    + b"        if error.name != 'hfpatch':\n            raise\n",
    "zz-hfpatch.start": _MARK + b"_zz_hfpatch:start\n",
}


def register(commands: Any) -> None:
    summary = "activate hfpatch at every start of this environment's Python"
    _output.add_command(commands, "install", install, summary, reports=False)
    _output.add_command(commands, "uninstall", uninstall, "undo `install`", reports=False)


def path_file() -> Path:
    user_site = Path(site.getusersitepackages())
    for_user = site.ENABLE_USER_SITE and sys.prefix == sys.base_prefix and user_site in Path(hfpatch.__file__).parents
    return (user_site if for_user else Path(sysconfig.get_path("purelib"))) / _NAME


def is_ours(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and file.read_bytes().startswith(_MARK)


def install(options: argparse.Namespace) -> int:
    file = path_file()
    contents = {**(_FOR_PEP_829 if sys.version_info >= (3, 15) else {}), _NAME: _CONTENT}
    try:
        ours = [name for name in contents if _holds_ours(file.with_name(name))]
        present = _NAME in ours
        for name, content in contents.items():
            if name not in ours or file.with_name(name).read_bytes() != content:
                _write(file.with_name(name), content)
        check = [sys.executable, "-c", "import sys; sys.exit('hfpatch' not in sys.modules)"]
        if subprocess.run(check).returncode:
            if not present:
                _remove(file)
            raise _output.CommandError(
                f"{sys.executable} cannot import hfpatch while it starts: install hfpatch into {file.parent} itself"
            )
    except OSError as error:
        raise _output.CommandError(
            f"cannot write {file}: {error.strerror}. Where the environment is read-only, use `hfpatch run`."
        ) from error
    print(f"Auto-activation is on already: {file}" if present else f"Auto-activation is on: wrote {file}")
    return 0


def uninstall(options: argparse.Namespace) -> int:
    file = path_file()
    try:
        present = _remove(file)
    except OSError as error:
        raise _output.CommandError(
            f"cannot remove {file}: {error.strerror}. Where the environment is read-only, set HFPATCH=0."
        ) from error
    print(f"Auto-activation is off: removed {file}" if present else f"Auto-activation is off already: no {file}")
    return 0


def _write(file: Path, content: bytes) -> None:
    draft = file.with_suffix(f".{os.getpid()}.tmp")
    try:
        draft.write_bytes(content)
        draft.chmod(0o644)  # an image is often built by root and run by somebody else
        draft.replace(file)  # in one step, as another Python may be starting
    finally:
        if draft.exists():
            draft.unlink()


def _remove(file: Path) -> bool:
    """With those beside it. Whether there was any."""
    ours = list(filter(_holds_ours, (file, *map(file.with_name, reversed(_FOR_PEP_829)))))
    for each in (*ours, *file.parent.glob("__pycache__/_zz_hfpatch.*.pyc")):
        each.unlink()
        if each.suffix == ".pyc" and not any(each.parent.iterdir()):
            each.parent.rmdir()
    return bool(ours)


def _holds_ours(file: Path) -> bool:
    if os.path.lexists(file) and not is_ours(file):
        raise _output.CommandError(f"{file} was not written by hfpatch, so it is left as it is")
    return file.exists()
