"""Reads the public surface of whichever hfpatch is importable, as a set of lines."""

import inspect
import json
import re
import subprocess
import sys

PINS = "accelerate==0.21.0\ntransformers==4.56.0\ntorch==2.1.2\npeft\n"
LOG = """accelerate==1.2.1
Traceback (most recent call last):
  File "/lib/transformers/trainer.py", line 1, in create_accelerator_and_postprocess
TypeError: Accelerator.__init__() got an unexpected keyword argument 'dispatch_batches'
"""
CALLS = [
    "status",
    "list",
    "explain free-memory-resets-step",
    "explain resume-needs-safe-torch",
    "explain no-such-id",
    "check requirements.txt",
    "check missing.txt",
    "diagnose job.log",
    "diagnose requirements.txt",
    "verify",
]


def key_paths(value, path=""):
    if isinstance(value, dict):
        return {path} | {each for key in value for each in key_paths(value[key], f"{path}.{key}")}
    return {path}.union(*(key_paths(each, f"{path}[]") for each in value)) if isinstance(value, list) else {path}


def read(folder, variables):
    def command(text):
        call = [sys.executable, "-m", "hfpatch", *text.split()]
        return subprocess.run(call, cwd=folder, env=variables, capture_output=True, text=True)

    import hfpatch

    (folder / "requirements.txt").write_text(PINS)
    (folder / "job.log").write_text(LOG)
    functions = {name: inspect.signature(getattr(hfpatch, name)).parameters for name in hfpatch.__all__}
    found = {f"function {name}" for name in functions}
    for name, parameters in functions.items():
        found |= {f"argument {name} {n} {each.name}={each.default}" for n, each in enumerate(parameters.values())}
    for name in re.findall(r"^    ([a-z]+)", command("--help").stdout, re.MULTILINE):
        found |= {
            f"flag {name} {flag}" for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", command(f"{name} -h").stdout)
        }
    for call in CALLS:
        result = command(f"{call} --json")
        found.add(f"exit {call}: {result.returncode}")
        found |= {f"key {call}: {each}" for each in key_paths(json.loads(result.stdout or "{}")) if each}
    listed = json.loads(command("list --json").stdout)
    return found | {f"id {each['id']} {each['kind']}" for each in listed["patches"] + listed["advisories"]}
