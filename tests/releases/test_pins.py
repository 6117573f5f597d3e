"""`hfpatch check` against the real stacks of the projects. Not part of CI: it installs each pin that it proposes."""

import json
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.project.resolve import installs_on
from lab.cache import environment
from lab.environments import stacks, venvs
from lab.grid import cells
from lab.sweep import differential
from lab.sweep.edges import claimed
from lab.sweep.probing import Prober

MATRIX = load_matrix()
ENTRIES = {entry.id: entry for entry in (*MATRIX.patches, *MATRIX.advisories)}
STACKS = {**{f"{name}-today": stack for name, stack in cells.projects().items()}, **stacks.named()}


def report(python, *arguments, text=None):
    result = subprocess.run([python, "-m", *arguments], input=text, env=environment(), capture_output=True, text=True)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


def freeze(stack, *command):
    return report(sys.executable, "pip", "--python", venvs.build(stack).python, *command)


def check(stack, text):
    return json.loads(report(sys.executable, "hfpatch", "check", "--json", f"--python={stack.python}", text=text))


def with_pin(stack, pin):
    for wanted in map(Requirement, pin.split()):
        if wanted.name in (*MATRIX.oldest, *stacks.WITH_TORCH):  # the stacks have no pyarrow
            releases = load_releases()[wanted.name]
            fitting = (each for each in wanted.specifier.filter(releases) if installs_on(releases[each], stack.python))
            stack = stack.repinned(wanted.name, max(fitting, key=Version))
    return stack


@pytest.mark.parametrize("name", STACKS)
def test_check_names_the_patches_that_status_does(name):
    stack = STACKS[name]
    status = json.loads(report(venvs.build(stack).python, "hfpatch", "status", "--json"))
    needed = {each["id"] for each in status["patches"] if each["state"] != "not-needed"}
    needed -= MATRIX.uses.keys()  # check names these only for code that uses what they are about
    for listing in (["list"], ["list", "--format=freeze"]):
        assert {each["id"] for each in check(stack, freeze(stack, *listing))["patches"]} == needed
    # For conda's torch, pip freeze gives a build folder in place of the version.
    frozen = check(stack, freeze(stack, "freeze", "--all"))
    judged = {each["id"] for each in frozen["patches"]}
    assert judged <= needed <= judged | set(frozen["undecided"])
    assert all("torch" in ENTRIES[each].packages for each in frozen["undecided"])


@pytest.mark.parametrize("name", cells.projects())
@pytest.mark.parametrize("written", ["frozen", "floating"])
def test_each_proposed_pin_removes_its_bug(name, written):
    stack = cells.projects()[name]
    if written == "frozen":
        text = freeze(stack, "list", "--format=freeze")
    else:
        pins = {**dict(stack.pins), "torch": "latest" if name in ("qwen", "internvl") else stack.torch}
        text = "\n".join(
            package if version == "latest" else f"{package}=={version}" for package, version in pins.items()
        )
    found = check(stack, text)
    proposed = {each["id"]: each["pin"] for each in found["patches"] + found["advisories"]}
    assert all(pin for each, pin in proposed.items() if ENTRIES[each].mismatch)
    with Prober() as prober:
        for each, pin in proposed.items():
            if pin:
                changed, entry = with_pin(stack, pin), ENTRIES[each]
                [trial] = differential.run(prober, changed, [(entry, differential.probes_of(entry)[0])])
                print(f"{name}, {written}: {pin} for {each}")
                assert not claimed(entry, changed)
                assert trial.unpatched.verdict(entry.readme.errors) == "right", trial.unpatched.log
