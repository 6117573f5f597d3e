"""Turns a folder of installed packages into a set that a job can enter."""

from __future__ import annotations

import csv
import os
import py_compile
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Callable, Collection, Iterable, Iterator, Mapping

from hfpatch.project.locking.additions import is_standard
from hfpatch.project.model import name_of
from hfpatch.releases import UseError, children, entering
from hfpatch.releases.installed import Distribution

_DEAF = children.DEAF.format("${1#-}")
# Shell scripts often set PYTHONPATH anew, and would leave the job on the installed releases without a word.
_PYTHON = f"""#!/bin/sh
export {entering.SET}="${{{entering.SET}:-${{0%/*/*}}}}"
first=${entering.BOOTSTRAP_VARIABLE}
[ -n "$first" ] || first={shlex.quote(entering.BOOTSTRAP)}
case ":$PYTHONPATH:" in
    ":$first:"*) ;;
    *) export PYTHONPATH="$first${{PYTHONPATH:+:$PYTHONPATH}}" ;;
esac
case $1 in
    -[cmWX-]*) ;;
    -*[EIS]*) echo "hfpatch: {_DEAF}" >&2 ;;
esac
set -f
IFS=:
for folder in $PATH; do
    program="${{folder:-.}}/${{0##*/}}"
    if [ -f "$program" ] && [ -x "$program" ] && [ ! -f "$folder/../{entering.PLACES}" ]; then
        exec "$program" "$@"
    fi
done
echo "${{0##*/}}: command not found" >&2
exit 127
"""
# The first lines are a shell script too, since the path of a Python can be too long for `#!`, or hold spaces.
_SCRIPT = """#!/bin/sh
'''exec' {python} "$0" "$@"
' '''
import os
import sys

# The environment may have been set anew.
os.environ.setdefault({variable!r}, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
sys.path.append({checkout!r})
from hfpatch.releases import entering

entering.inherit()
from {module} import {first}

if __name__ == "__main__":
    sys.exit({function}())
"""


def refuse_incomplete(packages: Path) -> None:
    """A network file system reports a full disk only as a file is closed, where installers do not look."""
    for listing in packages.glob("*.dist-info/RECORD"):
        rows = list(csv.reader(listing.read_text(encoding="utf-8").splitlines()))
        code = [row for row in rows if len(row) == 3 and row[0].endswith((".py", ".so")) and row[2].isdigit()]
        lost = [name for name, _, size in code if ".." not in name and _is_cut_off(packages / name, int(size))]
        if lost or not rows:
            raise UseError(f"{[*lost, listing][0]} was not written. Is the disk full?")


def _is_cut_off(file: Path, size: int) -> bool:
    """Whole pages get lost. Any other size is that of a file which two packages bring."""
    return not file.is_file() or (file.stat().st_size < size and file.stat().st_size % 4096 == 0)


def tidy(packages: Path) -> None:
    for file in packages.glob("*.dist-info/direct_url.json"):  # its URL may hold a token, and others share the cache
        file.unlink()
    for each in list(packages.iterdir()):
        # A backport such as argparse or dataclasses is harmless only behind the standard library.
        if each.suffix in ("", ".py") and each.stem.isidentifier() and is_standard(each.stem):
            shutil.rmtree(each) if each.is_dir() else each.unlink()


def mend(packages: Path, moved: Collection[str]) -> None:
    """The gaps that only a set has: a library beside a package that had to move, or on a Python that came after it."""
    # transformers refuses to be imported beside a tokenizers that came after it, and the nearest may have.
    _replace(
        packages / "transformers/dependency_versions_table.py",
        r'"([\w.-]+)": "[^"]*"',
        lambda it: f'"{it[1]}": "{it[1]}"' if name_of(it[1]) in moved else it[0],
    )
    if sys.version_info >= (3, 14):  # pickle passes one more argument to this method, which datasets overrides
        _replace(packages / "datasets/utils/_dill.py", r"(_batch_setitems\((?:self, )?items)\)", r"\1, *more)")


def _replace(file: Path, pattern: str, by: str | Callable[[re.Match[str]], str]) -> None:
    old = file.read_text(encoding="utf-8") if file.is_file() else ""
    if (new := re.sub(pattern, by, old)) != old:
        file.write_text(new, encoding="utf-8")
        py_compile.compile(str(file), doraise=True)


def add_programs(folder: Path, with_scripts: Iterable[Distribution]) -> None:
    """The console scripts, and the way back into the set for a Python that has lost it."""
    programs, theirs = folder / entering.PROGRAMS, folder / entering.PACKAGES / "bin"
    if theirs.is_dir() and not (theirs / "__init__.py").exists():
        theirs.rename(programs)
    programs.mkdir(exist_ok=True)
    if os.name != "posix":
        return
    texts = dict.fromkeys(("python", "python3", "python{}.{}".format(*sys.version_info)), _PYTHON)
    python, checkout = shlex.quote(sys.executable), os.path.dirname(os.path.dirname(entering.BOOTSTRAP))
    for point in (it for each in with_scripts for it in each.found.entry_points if it.group == "console_scripts"):
        target = re.fullmatch(r"([\w.]+)\s*:\s*((\w+)[\w.]*)\s*(\[.*\])?", point.value)
        if target and re.fullmatch(r"\w[\w.+-]*", point.name):
            fields = {"module": target[1], "function": target[2], "first": target[3], "variable": entering.SET}
            texts.setdefault(point.name, _SCRIPT.format(python=python, checkout=checkout, **fields))
    for name, text in texts.items():
        file = programs / name
        if file.exists():
            file.unlink()
        with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o777), "w", encoding="utf-8") as opened:
            opened.write(text)


def add_folders(packages: Path, folders: Mapping[str, str]) -> list[str]:
    """The project's own packages are used where they lie, since a build would run their code. Gives their places."""
    places = []
    for folder, name in folders.items():
        place = Path(folder, "src")
        if not any(place.glob("*/__init__.py")) or (place / "__init__.py").exists():
            place = Path(folder)
        places.append(str(place))
        stem = name.replace("-", "_")
        source = place / stem / "__init__.py"
        text = source.read_text(errors="replace") if stem.isidentifier() and source.is_file() else ""
        if version := re.search(r"""^__version__ = ["']([\w.+!]+)["']""", text, re.MULTILINE):
            metadata = packages / f"{stem}-{version[1]}.dist-info" / "METADATA"
            metadata.parent.mkdir(exist_ok=True)
            metadata.write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version[1]}\n")
    return places


def modules(place: Path, depth: int = 2) -> Iterator[str]:
    """Those that this folder provides. A namespace such as `google` is shared, so its parts count."""
    for each in sorted(place.iterdir()):
        name = each.name.partition(".")[0]
        if not name.isidentifier() or name in ("__pycache__", "_distutils_hack"):  # each start of Python imports that
            continue
        if each.suffix in (".py", ".so", ".pyd") or (each / "__init__.py").exists():
            yield name
        elif each.is_dir() and each.name == name and depth > 1:
            yield from (f"{name}.{part}" for part in modules(each, depth - 1))
