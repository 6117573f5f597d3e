"""The releases that write and read, each with the peft of its time."""

import subprocess

from packaging.version import Version

from lab.cache import CHECKOUT, environment
from lab.environments import releases, stacks, venvs

_NAMED = stacks.named()
_LAST_OF_SERIES = {Version(each).release[:2]: each for each in releases.within("transformers")}
READERS = [release for series, release in _LAST_OF_SERIES.items() if (4, 28) <= series < (5, 0)]
NEWEST, LAST_OF_4 = _NAMED["newest"].versions["transformers"], READERS[-1]
QUICK = {"4.28.1": _NAMED["mezo"], "4.37.2": _NAMED["llava"], "4.44.2": _NAMED["simpo"]}


def stack_of(release):
    if release == NEWEST or release in QUICK:
        return QUICK.get(release, _NAMED["newest"])
    stack = stacks.around("transformers", release)
    return stack.repinned("peft", releases.contemporary("peft", max(stack.day, "2023-06")))


def run(release, job, *arguments, patched=False):
    """Returns what it printed."""
    python = venvs.build(stack_of(release)).python
    command = [*[python, "-m", "hfpatch", "run"] * patched, python, "-m", f"tests.later_files.{job}", *arguments]
    settings = environment(HF_HUB_OFFLINE="1", CUDA_VISIBLE_DEVICES="", HFPATCH=str(int(patched)))
    done = subprocess.run(command, cwd=CHECKOUT, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout
