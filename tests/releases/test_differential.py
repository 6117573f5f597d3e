"""Each entry of the matrix at the edges of its ranges. `-k ID` runs one."""

import io
import re
from collections import defaultdict

import pytest
from packaging.version import Version

from hfpatch.catalog.diagnosis import matching
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli.diagnose import stream
from lab.environments import venvs
from lab.sweep import differential
from lab.sweep.cover import quick_stacks_of
from lab.sweep.edges import claimed, edges
from lab.sweep.probing import Prober

MATRIX = load_matrix()
# The tracebacks of these probes cannot be told from those of a mistake in the user's own code.
LIKE_OWN_MISTAKES = (
    *("prepare_moves_unmapped_modules", "prepare_moves_unmapped_modules.probe", "unwrap_restores_forward.probe"),
    *("gpu_probes.prepare_keeps_dispatched_model", "adapter_merges_into_offloaded.probe"),
)
# From this transformers on, the bug gives a wrong result in place of the crash.
ALSO_SILENT = {"trainer-resumes-later-checkpoint": "4.50.0"}


def pytest_generate_tests(metafunc):
    stacks_of = quick_stacks_of if metafunc.config.getoption("quick") else edges
    cases = [
        (stack, entry, probe)
        for entry in (*MATRIX.patches, *MATRIX.advisories)
        for stack in stacks_of(entry)
        for probe in differential.probes_of(entry)
    ]
    metafunc.parametrize("case", sorted(cases, key=lambda case: case[0].day), ids=label)


def label(case):
    stack, entry, probe = case
    releases = "+".join(f"{name}{version}" for name, version in stack.versions.items())
    return f"{entry.id}:{releases}{':gpus' if probe.startswith('tests.') else ''}"


@pytest.fixture(scope="module")
def trials(request):
    """Starts the selected cases at once, each stack's together, since importing it is most of the work."""
    by_stack = defaultdict(list)
    for item in request.session.items:
        if item.module is request.module:
            stack, entry, probe = item.callspec.params["case"]
            by_stack[stack].append((entry, probe))
    with Prober() as prober:
        yield {
            stack: prober.submit(
                differential.run, prober, stack, probes, [entry.id for entry, _ in probes if not claimed(entry, stack)]
            )
            for stack, probes in by_stack.items()
        }


def test_edge(case, trials):
    stack, entry, probe = case
    [trial] = [each for each in trials[stack].result() if each.probe == probe]
    faults = trial.faults(claimed(entry, stack))
    if faults:
        pytest.fail("\n".join([f"on {stack}", *faults]), pytrace=False)
    if claimed(entry, stack) and trial.unpatched.error:
        check_diagnosis(entry, stack, trial.unpatched.log, probe)
    elif claimed(entry, stack) and entry.kind == "crash" and entry.readme.errors and not is_silent(entry, stack):
        others = [each for each in trials[stack].result() if each.entry == entry]
        selected = len(others) == len(differential.probes_of(entry))
        assert not selected or any(each.unpatched.error for each in others), "no probe shows the crash's traceback"


def is_silent(entry, stack):
    return entry.id in ALSO_SILENT and Version(stack.versions["transformers"]) >= Version(ALSO_SILENT[entry.id])


def check_diagnosis(entry, stack, log, probe):
    """`hfpatch diagnose` names the bug from its real traceback, and no bug that the stack lacks once it is told."""
    log = re.sub(r"==[\d.]+/|torch[\d.]+/", "/", log)  # the lab's paths would give the versions away
    freeze = "".join(f"{name}=={version}\n" for name, version in venvs.build(stack).versions.items())
    alone, told = (
        [match.entry for match in matching.diagnose(stream.lines(io.BytesIO(text.encode()), "log")).matches]
        for text in (log, f"{log}\n{freeze}torch=={stack.torch}")
    )
    assert [each.id for each in told if not claimed(each, stack) and set(each.packages) <= set(stack.versions)] == []
    assert (entry in alone and entry in told) or probe.endswith(LIKE_OWN_MISTAKES), log
