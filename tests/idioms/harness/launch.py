"""Builds the stacks, and starts one worker for each torch."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple, Optional, Sequence

from lab.cache import CHECKOUT, environment
from lab.environments import venvs

_VARIABLES = {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1", "PYTHONHASHSEED": "0"}


class Program(NamedTuple):
    name: str
    module: str  # whose run() is called
    arguments: Sequence[object] = ()
    ranks: int = 1
    gpus: object = 0
    reads_files: bool = True  # or else only their names are compared


class Order(NamedTuple):
    """All that runs on one stack."""

    environment: venvs.Environment
    imports: Sequence[str]  # once, not in each fork
    programs: Sequence[Program]
    enable: Sequence[str] = ("",)  # after the run without hfpatch, there is one with each of these
    against: Optional[str] = None  # another checkout of hfpatch


def run_all(orders, **variables):
    """Takes orders by name, and returns their reports. A report's `runs` has each program's, by name."""
    reports = {}
    with tempfile.TemporaryDirectory() as folder:
        for python in dict.fromkeys(order.environment.base for order in orders.values()):
            results = {name: Path(folder, name) for name, order in orders.items() if order.environment.base == python}
            file = Path(folder, "orders.json")
            file.write_text(json.dumps([_for_worker(orders[name], each) for name, each in results.items()]))
            command = [python, "-m", "tests.idioms.harness.worker", file]
            settings = environment(**_VARIABLES, **variables)
            ended = subprocess.run(command, cwd=CHECKOUT, env=settings, capture_output=True, text=True)
            for name, each in results.items():
                reports[name] = json.loads(each.read_text()) if each.exists() else {"error": ended.stderr[-6000:]}
    return reports


def _for_worker(order, results):
    return {
        "path": [*filter(None, [order.against]), *map(str, order.environment.packages)],
        "imports": order.imports,
        "programs": [program._asdict() for program in order.programs],
        "enable": order.enable,
        "measure": order.against is None,
        "results": str(results),
    }
