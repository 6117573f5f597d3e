"""Which subjects run on which stacks. Each result is kept until its checks change or, if patched, hfpatch does."""

import functools
import hashlib
import json
import tempfile
from pathlib import Path

from packaging.version import Version

from hfpatch.cli.verify.worker import Job
from lab.cache import ROOT
from lab.environments import releases, stacks

NEWEST = releases.within("transformers")[-1]
WIDE = ["4.31.0", "4.37.2", "4.44.2", "4.51.3", "4.57.6", "5.0.0", "5.5.4", "5.14.1", NEWEST]
COMMONEST = "bart bert clip distilbert gpt2 llama mistral qwen2 roberta t5 vit whisper".split()  # noqa: SIM905
CLASSIFIERS = ["bert:classifier", "llama:classifier"]
FOLDER = ROOT / "invariants"


def series(package):
    """The last release of each minor series."""
    return list({Version(each).release[:2]: each for each in releases.within(package)}.values())


@functools.lru_cache(maxsize=None)
def stack_of(package, release):
    """With the peft of its day."""
    if (package, release) == ("transformers", NEWEST):
        return stacks.named()["newest"]
    return stacks.around(package, release, {"peft": releases.ANY} if package == "transformers" else {})


def ask(prober, stack, order):
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(order, file)
        file.flush()
        variables = {"INVARIANTS": file.name, "INVARIANTS_NEWEST": str(FOLDER / f"newest-{_digest('tiny')}")}
        variables.update({"INVARIANTS_WRITES": "1"} if stack == stack_of("transformers", NEWEST) else {})
        [outcome] = prober.run(stack, [Job("", "tests.invariants.worker", "transformers")], False, **variables)
    assert not outcome.error, outcome.log
    return outcome


@functools.lru_cache(maxsize=None)
def _digest(*modules):
    texts = [Path(__file__).with_name(f"{each}.py").read_text() for each in modules]
    return hashlib.sha1(repr(texts).encode()).hexdigest()[:8]
