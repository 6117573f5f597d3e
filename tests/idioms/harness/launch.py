"""Builds the stacks, and starts one worker for each torch."""

import json
import subprocess
import tempfile
from pathlib import Path

from lab.cache import CHECKOUT, environment
from lab.environments import venvs
from tests.idioms.harness.stacks import STACKS, breaks_imports, has

_TOOLS = ("cloudpickle", "dill")
_VARIABLES = {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1", "PYTHONHASHSEED": "0"}


def _imports(name):
    """Once, not in each fork. Where that fails without hfpatch, it is left to the idioms."""
    if breaks_imports(name):
        return ["accelerate", "transformers"]
    models = ["transformers.models.gpt2.modeling_gpt2", "transformers.models.bert.modeling_bert"]
    return ["accelerate", "transformers.trainer", *models, *(["peft"] if has(name, "peft") else [])]


def run_all(wanted, against=None):
    """Takes the idioms of each stack. Returns each stack's report, whose `runs` are [without, with] by idiom."""
    reports, orders = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, idioms in wanted.items():
            built = venvs.build(STACKS[name], _TOOLS)
            orders.setdefault(built.base, {})[name] = {
                "path": [*filter(None, [against]), *map(str, built.packages)],
                "imports": _imports(name),
                "idioms": [idiom._asdict() for idiom in idioms],
                "measure": against is None,
                "results": f"{folder}/{name}.json",
            }
        for python, by_stack in orders.items():
            file = Path(folder, "orders.json")
            file.write_text(json.dumps(list(by_stack.values())))
            command = [python, "-m", "tests.idioms.harness.worker", file]
            ended = subprocess.run(command, cwd=CHECKOUT, env=environment(**_VARIABLES), capture_output=True, text=True)
            for name, order in by_stack.items():
                results = Path(order["results"])
                reports[name] = json.loads(results.read_text()) if results.exists() else {"error": ended.stderr[-6000:]}
    return reports
