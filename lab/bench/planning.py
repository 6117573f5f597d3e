"""`python -m lab bench-planning [RELEASE...]`: planning with hfpatch against the newest accelerate without it.

All releases run on one Python and torch, so that only accelerate and hfpatch differ. Without arguments it takes
each release that has changed the code that plans.
"""

from __future__ import annotations

import ast
import functools
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from hfpatch.runtime import table
from lab.bench.planning_limits import is_over
from lab.cache import ROOT, environment, once
from lab.environments import releases, stacks, venvs

_PLANNING = re.compile("balanced|infer_auto|layer_size|module_size|leaves|tied_parameters$|clean_device_map|_get_named")


def unpacked(package: str, release: str, python: Path) -> Path:
    install = functools.partial(venvs.uv, "pip", "install", "--no-deps", "--python", python, f"{package}=={release}")
    return once(ROOT / "planning" / package / release, lambda folder: install("--target", folder))


def planning_code(folder: Path) -> str:
    tree = ast.parse((folder / "accelerate" / "utils" / "modeling.py").read_text())
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef) and _PLANNING.search(each.name)]
    return repr([ast.dump(line) for each in functions for line in each.body[bool(ast.get_docstring(each)) :]])


def main(chosen: list[str]) -> int:
    known = releases.within("accelerate")
    built = venvs.build(stacks.around("accelerate", known[-1])._replace(pins=(("accelerate", known[-1]),)))
    folders = [unpacked("accelerate", release, built.base) for release in chosen or known]
    folders = folders if chosen else [next(same) for _, same in itertools.groupby(folders, planning_code)]
    command = [built.python, "-m", "lab.bench.planning_worker", *folders]
    variables = environment(HFPATCH_QUIET="1", CUDA_VISIBLE_DEVICES="")
    # The oldest releases import pkg_resources.
    variables["PYTHONPATH"] += os.pathsep + str(unpacked("setuptools", "75.8.0", built.base))
    rows = []
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as worker:  # type: ignore[arg-type]
        for folder, line in zip(folders, worker.stdout or ()):
            figures = json.loads(line)
            over = any(map(is_over, figures.values()))
            cells = [f"{each['time']:.2f}, {each['growth']:.1f}" for each in figures.values()]
            rows.append((folder.name, *cells, "OVER" if over else ""))
            print(*rows[-1], sep="  ", file=sys.stderr)
    if worker.returncode:
        return worker.returncode
    print(f"CPU time against accelerate {known[-1]} (at most 1), and for ten times the tensors (at most 12)\n")
    print(table.render(("accelerate", *figures, ""), rows))
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
