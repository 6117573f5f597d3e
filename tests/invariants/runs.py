"""Which subjects run on which stacks. A result is kept until its checks change or, if patched, a patch does."""

import functools
import hashlib
import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli.verify.worker import Job
from lab import sources
from lab.cache import CHECKOUT, ROOT
from lab.environments import releases, stacks
from lab.sweep.edges import claimed

NEWEST = releases.within("transformers")[-1]
WIDE = ["4.31.0", "4.37.2", "4.44.2", "4.51.3", "4.57.6", "5.0.0", "5.5.3", "5.12.1", NEWEST]
COMMONEST = [
    "bart",
    "bert",
    "clip",
    "distilbert",
    "gpt2",
    "llama",
    "mistral",
    "qwen2",
    "roberta",
    "t5",
    "vit",
    "whisper",
]
CLASSIFIERS = ["bert:classifier", "llama:classifier"]
SUITES = ["tokenizers", "ranks", "resumes", "adapters"]  # beside the architectures, on the wide releases
WAYS = ("plain", "patched")
FOLDER = ROOT / "invariants"
_SEED, _SAMPLED = 0, 3


class Run(NamedTuple):
    package: str
    release: str
    subjects: tuple
    is_wide: bool = False  # it also takes every architecture that the release has

    @property
    def stack(self):
        return stack_of(self.package, self.release)

    def __str__(self):
        return f"{self.package}-{self.release}"


def every_run():
    """The newest comes first, since it writes what the others read."""
    wide = [Run("transformers", each, (*SUITES, *CLASSIFIERS), True) for each in WIDE[::-1]]
    done = {Version(each).release[:2] for each in WIDE}
    others = [each for each in _series("transformers") if Version(each).release[:2] not in done]
    streams = [Run("datasets", each, ("streams",)) for each in _series("datasets")]
    return [*wide, *(Run("transformers", each, tuple(COMMONEST)) for each in others), *streams]


def sample():
    """For `python -m lab test`, on stacks that it has anyway."""
    draw = random.Random(_SEED)
    return [
        Run("transformers", NEWEST, ("tokenizers", "adapters", *draw.sample(COMMONEST, _SAMPLED))),
        Run("transformers", "4.37.2", ("resumes", *draw.sample(COMMONEST, _SAMPLED))),
    ]


def _series(package):
    """The last release of each minor series."""
    return list({Version(each).release[:2]: each for each in releases.within(package)}.values())


@functools.lru_cache(maxsize=None)
def stack_of(package, release):
    """With the peft of its day."""
    if (package, release) == ("transformers", NEWEST):
        return stacks.named()["newest"]
    return stacks.around(package, release, {"peft": releases.ANY} if package == "transformers" else {})


def results(prober, run, ways=WAYS, disable=""):
    """For each subject and way: `checks` with their verdicts, or `unbuilt` with the reason."""
    stack = run.stack
    subjects = [*run.subjects, *(ask(prober, stack, {"subjects": None}).value if run.is_wide else ())]
    files = {subject: {way: _file(stack, subject, way, disable) for way in ways} for subject in subjects}
    lacking = {
        name: {way: str(each) for way, each in some.items() if not each.exists()} for name, some in files.items()
    }
    if any(lacking.values()):
        ask(prober, stack, {"subjects": {name: some for name, some in lacking.items() if some}, "disable": disable})
    return {name: {way: json.loads(each.read_text()) for way, each in some.items()} for name, some in files.items()}


def ask(prober, stack, order):
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(order, file)
        file.flush()
        variables = {"INVARIANTS": file.name, "INVARIANTS_NEWEST": str(FOLDER / f"saved-{NEWEST}-{_of_checks('gpt2')}")}
        variables.update({"INVARIANTS_WRITES": "1"} if stack == stack_of("transformers", NEWEST) else {})
        [outcome] = prober.run(stack, [Job("", "tests.invariants.worker", "transformers")], False, **variables)
    assert not outcome.error, outcome.log
    return outcome


def _file(stack, subject, way, disable):
    recipe = (stack, _of_checks(subject), (_of_patches(stack), disable) if way == "patched" else ())
    folder = FOLDER / hashlib.sha1(repr(recipe).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{subject}.json"


@functools.lru_cache(maxsize=None)
def _of_patches(stack):
    """Those in whose range the stack lies, and each mismatch: its range may name a library that is not pinned."""
    applied = [each for each in load_matrix().patches if each.mismatch or claimed(each, stack)]
    return [sources.digest(each, ("patch",)) for each in applied]


def _of_checks(subject):
    is_suite = Path(__file__).with_name(f"{subject}_.py").exists()
    own = f"tests/invariants/{subject}_.py" if is_suite else "tests/invariants/models.py"
    return _digest((own, "tests/invariants/tiny.py", "tests/invariants/verdicts.py", "tests/simgpu/*.py"))


@functools.lru_cache(maxsize=None)
def _digest(patterns):
    files = sorted(each for pattern in patterns for each in CHECKOUT.glob(pattern) if each.name != "probe.py")
    return hashlib.sha1(b"".join(each.read_bytes() for each in files)).hexdigest()[:8]
