"""Runs the newest tests of peft and of datasets on an old release."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from lab import upstream
from lab.cache import environment
from lab.environments import releases, stacks, venvs
from tests.newer.runs import outcome_of


class Suite(NamedTuple):
    releases: tuple
    files: tuple
    selection: str  # a pattern for the tests' ids


SUITES = {
    # Of its 300 kinds of adapter and model, those that every one of these releases has.
    "peft": Suite(
        ("0.7.1", "0.11.1", "0.15.2"),
        ("custom_models",),
        r"\[(Vanilla MLP [135] LoRA|Embedding \+ transformers Conv1D 3 LoRA|Conv2d 1 LoRA|Vanilla MLP 1 IA3)-"
        r"|TestMultiRankAdapter|TestMultipleActiveAdapters.*\[LoRA|TestRequiresGrad::test_requires_grad_(lora|modules_to_save)",
    ),
    "datasets": Suite(
        ("2.20.0", "3.6.0", "4.8.4"),
        ("iterable_dataset", "formatting", "distributed"),
        r"^(?!.*(torch_distributed|_hub))",
    ),
}


def outcomes(package, release, patched):
    """For each test, `passed`, or `skipped` or `failure` and why."""
    suite, built = SUITES[package], venvs.build(stacks.around(package, release))
    tests = upstream.tests_of(releases.within(package)[-1], package) / "tests"
    plugins = ["-p", "tests.newer.lenient_imports", "-p", "no:cacheprovider", *(["-p", "hfpatch"] if patched else [])]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        variables = environment(HFPATCH_STRICT="1", HF_HUB_OFFLINE="1", SELECTED_TESTS=suite.selection)
        variables.update(CUDA_VISIBLE_DEVICES="", TMPDIR=folder, HF_HOME=folder)
        files = [tests / f"test_{name}.py" for name in suite.files]
        command = [built.python, "-m", "pytest", *plugins, f"--junitxml={report}", "--tb=short", *files]
        result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise RuntimeError(f"pytest could not run:\n{result.stdout}{result.stderr}")
        cases = list(ElementTree.parse(report).iter("testcase"))
    return {f"{case.get('classname').rpartition('.')[2]}.{case.get('name')}": outcome_of(case) for case in cases}
