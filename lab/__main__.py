"""`python -m lab SESSION [ARGUMENTS]` installs nox and its tools in the lab's cache, and runs that session.

Options go to nox as they are: `python -m lab -l` lists the sessions. Needs only the standard library.
"""

from __future__ import annotations

import ast
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 10):
    sys.exit("The tools need Python 3.10 or later. They install the older Pythons that the tests run on.")

from lab.cache import CHECKOUT, ROOT, environment, once


def tools() -> Path:
    listed = re.search(r"# dependencies = (\[.*?\])\n", (CHECKOUT / "noxfile.py").read_text(), re.DOTALL)
    assert listed, "noxfile.py has lost its list of dependencies"
    requirements = ast.literal_eval(listed[1].replace("\n#", "\n"))

    def build(folder: Path) -> None:
        print(f"Installing the tools in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *requirements], check=True)

    recipe = hashlib.sha1(repr((requirements, sys.version, sys.base_prefix)).encode()).hexdigest()[:8]
    return once(ROOT / "tools" / recipe, build) / "bin" / "python"


def main(arguments: list[str]) -> None:
    if arguments and not arguments[0].startswith("-"):
        arguments = ["--session", arguments[0], "--", *arguments[1:]]
    python = tools()
    os.chdir(CHECKOUT)
    os.execve(python, [str(python), "-m", "nox", *(arguments or ["--list"])], environment())


if __name__ == "__main__":
    main(sys.argv[1:])
