"""Runs the newest accelerate's own tests on an old release."""

import hashlib
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from lab import upstream
from lab.cache import ROOT, environment, once
from lab.environments import releases, stacks, venvs

RELEASES = ("0.17.1", "0.21.0", "0.25.0", "0.29.3", "0.34.2")
NEWEST = releases.within("accelerate")[-1]
TOOLS = ("parameterized",)
_FILES = (
    *("modeling_utils", "big_modeling", "hooks", "offload", "accelerator"),
    *("data_loader", "memory_utils", "state_checkpointing", "optimizer", "scheduler"),
)
# These download a model. The spread model's test covers that ground.
_SELECTION = "not t0pp and not gpt2"
# These need what the simulator lacks: NVIDIA's management library, compiled kernels, and those of GradScaler.
_NOT_SIMULATED = " and not cpu_affinity and not compile and not step_was_skipped"


def stack_of(release):
    """The tests are written for Python 3.10, whatever the release's own time had."""
    stack = stacks.around("accelerate", release)
    return stack._replace(python="3.10", torch="2.1.2") if stack.python == "3.8" else stack


def outcomes(release, gpus, patched):
    """For each test, `passed`, or `skipped` or `failure` and why. A run without hfpatch is made once."""
    built = venvs.build(stack_of(release), tools=TOOLS)
    files = [upstream.tests_of(NEWEST) / "tests" / f"test_{name}.py" for name in _FILES]

    def run(folder):
        folder.mkdir(exist_ok=True)
        plugins = ["-p", "tests.newer.adapter", "-p", "no:cacheprovider", *(["-p", "hfpatch"] if patched else [])]
        options = ["-k", _SELECTION + _NOT_SIMULATED * bool(gpus), f"--junitxml={folder / 'report.xml'}", "--tb=short"]
        variables = environment(HFPATCH_STRICT="1", HF_HUB_OFFLINE="1", SIMULATED_GPUS=str(gpus))
        variables.update(CUDA_VISIBLE_DEVICES="", TMPDIR=str(folder))
        command = [built.python, "-m", "pytest", *plugins, *options, *files]
        result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise RuntimeError(f"pytest could not run:\n{result.stdout}{result.stderr}")

    here = Path(__file__).parent
    sources = [
        Path(__file__),
        here / "adapter.py",
        here / "stand_ins.py",
        *sorted(here.with_name("simgpu").glob("*.py")),
    ]
    recipe = hashlib.sha1(b"".join(each.read_bytes() for each in sources)).hexdigest()[:6]
    kept = ROOT / "upstream" / f"{NEWEST}-on-{built.python.parents[1].name}-{gpus}-{recipe}"
    with tempfile.TemporaryDirectory() as scratch:
        report = ElementTree.parse(once(Path(scratch, "run") if patched else kept, run) / "report.xml")
    return {_name(case): outcome_of(case) for case in report.iter("testcase")}


def _name(case):
    """FILE.TEST, and the class between them if it is one of several that were made from parameters."""
    *_, file, group = ["", *case.get("classname").split(".")]
    file = (file if file.startswith("test_") else group)[len("test_") :]
    number = group.partition("_")[2] if group[0].isupper() else ""
    return f"{file}.{case.get('name')}" + (f"[{number}]" if number else "")


def outcome_of(case):
    for each in case:
        if each.tag in ("failure", "error", "skipped"):
            return f"{'skipped' if each.tag == 'skipped' else 'failure'}: {each.get('message')}\n{each.text}"
    return "passed"
