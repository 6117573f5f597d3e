"""A copy of hfpatch whose catalogue is padded with made-up patches, to see how the cost of patching grows."""

from __future__ import annotations

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import yaml

from hfpatch.catalog.matrix import FILE_NAME
from lab import index
from lab.cache import CHECKOUT, environment

ENTRIES = 250
_PATCH = """
def apply(patch):
    patch.only_if(True, "")
    patch.wrap({!r})(lambda call: call.proceed())
    patch.wrap({!r})(lambda call: call.proceed())
"""
# Prints, for each module that a row may name, the functions and methods of the modules that it brings.
_LIST_FUNCTIONS = """
import inspect, json, sys, transformers.trainer
def functions(module):
    for name, value in vars(sys.modules[module]).items():
        members = vars(value).items() if inspect.isclass(value) else [(None, value)]
        if getattr(value, "__module__", None) == module and value.__name__ == name:
            own = [each.__qualname__ for _, each in members if inspect.isfunction(each) and each.__module__ == module]
            yield from (f"{module}:{path}" for path in own if path.startswith(name) and "<" not in path)
print(json.dumps({name: [each for module in modules for each in functions(module)] for name, modules in {
    "accelerate": [f"accelerate.{each}" for each in (
        "accelerator utils.modeling hooks data_loader state optimizer big_modeling utils.operations tracking"
    ).split()],
    "transformers.trainer": ["transformers.trainer", "transformers.trainer_pt_utils"],
    "transformers.modeling_utils": ["transformers.modeling_utils"],
}.items()}))
"""


def write_padded_copy(folder: Path, python: Path) -> None:
    """Each new row has a real row's kind and ranges, and wraps two real functions, other ones as long as there are."""
    listing = subprocess.run([python, "-c", _LIST_FUNCTIONS], env=environment(), capture_output=True, check=True)
    functions = {name: itertools.cycle(each) for name, each in json.loads(listing.stdout).items()}
    shutil.copytree(CHECKOUT / "hfpatch", folder / "hfpatch")
    matrix = yaml.load((CHECKOUT / FILE_NAME).read_text(), yaml.BaseLoader)
    models = [row for row in matrix["patches"] if row["module"] in functions and "consumer" not in row]
    missing = ENTRIES - len(matrix["patches"])
    for number, row in zip(range(missing), itertools.cycle(models)):
        matrix["patches"].append({**row, "id": f"padding-{number}"})
        bug = folder / "hfpatch" / "bugs" / row["folder"] / f"padding_{number}"
        bug.mkdir()
        (bug / "__init__.py").touch()
        (bug / "patch.py").write_text(_PATCH.format(*itertools.islice(functions[row["module"]], 2)))
    (folder / FILE_NAME).write_text(json.dumps(matrix))
    index.write(folder)
