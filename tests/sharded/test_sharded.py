"""Under DeepSpeed and FSDP, a job trains, saves and resumes the same with hfpatch, and the opt-ins let it run."""

import functools
import math
import os
from unittest import mock

import pytest

from lab.environments import venvs
from lab.environments.stacks import Stack
from tests.idioms.harness.compare import differences
from tests.idioms.harness.launch import Order, Program, run_all
from tests.stack import sharing

# accelerate and transformers, and the backends that they can drive on the CPU.
RELEASES = {
    ("0.21.0", "4.37.2"): ("zero2", "zero3"),
    ("0.29.3", "4.40.2"): ("zero2", "zero3", "fsdp"),
    ("1.2.1", "4.47.1"): ("zero2", "zero3", "fsdp"),
}
# Wherever a stack needs one of these, the job must go through it.
REACHES = {
    "trainer": ("resume-keeps-data-order", "resume-takes-new-batch-size", "trainer-calls-old-overrides"),
    "loop": (
        "free-memory-takes-objects",
        "load-state-restores-step",
        "load-state-accepts-tied-weights",
        "skip-batches-keeps-epoch",
        "skip-batches-keeps-remainder",
        "gather-metrics-respects-drop-last",
        "empty-dataloader-yields-nothing",
    ),
}
# Opt-ins whose bugs the jobs do meet.
MAY_HEAR = ("shuffle-follows-seed", "accumulation-matches-large-batch", "free-memory-releases-deepspeed")

cases = pytest.mark.parametrize(
    "releases,backend,job",
    [
        pytest.param(releases, backend, job, id="-".join([*releases, backend, job]))
        for releases, backends in RELEASES.items()
        for backend in backends
        for job in REACHES
    ],
)


def stack_of(releases):
    return Stack("3.10", "2.4.1", tuple(zip(("accelerate", "transformers"), releases)))


@functools.lru_cache(maxsize=None)
def runs(releases, backend, job):
    """Without hfpatch, with its defaults, and with the opt-ins too."""
    # DeepSpeed has no wheel, and its build fails if it finds out that there is only a CPU.
    with mock.patch.dict(os.environ, DS_BUILD_OPS="0", DS_ACCELERATOR="cuda"):
        built = venvs.build(stack_of(releases), ("deepspeed==0.15.4",))
    program = Program(job, f"tests.sharded.{job}_job", [backend], ranks=2, reads_files=False)
    imports = ["deepspeed", "transformers.trainer", "transformers.models.gpt2.modeling_gpt2"]
    report = run_all({job: Order(built, imports, [program], enable=("", "opt-in"))}, DS_ACCELERATOR="cpu")[job]
    if "error" in report:
        pytest.fail(report["error"], pytrace=False)
    return report["runs"][job]


def test_free_memory_releases_the_optimizer_of_zero():
    without, patched, _ = runs(("0.29.3", "4.40.2"), "zero2", "release")
    for run, held in ((without, "True"), (patched, "False")):
        assert "error" not in run, run["error"]
        assert [rank["result"] for rank in run["ranks"]] == [{"held": [held] * 3}] * 2


@pytest.mark.parametrize("backend", ["zero2", "fsdp"])
def test_a_checkpoint_runs_no_code(backend):
    without, patched, _ = runs(("0.29.3", "4.40.2"), backend, "hostile")
    for run, ran in ((without, "True"), (patched, "False")):
        assert "error" not in run, run["error"]
        assert [rank["result"] for rank in run["ranks"]] == [{"ran": [ran] * 2}] * 2


def results_of(run, backend):
    if "error" in run:
        pytest.fail(run["error"], pytrace=False)
    parts = [part for rank in run["ranks"] for part in rank["result"].values()]
    assert {part["engine"] for part in parts} == {repr(backend)}
    assert all(part["losses"] and all(math.isfinite(float(loss)) for loss in part["losses"]) for part in parts)
    return [rank["result"] for rank in run["ranks"]]


@cases
def test_same_with_hfpatch(releases, backend, job):
    without, patched, _ = runs(releases, backend, job)
    results = results_of(without, backend)
    if (releases[1], backend, job) == ("4.47.1", "fsdp", "trainer"):  # it adds up the losses of two batches
        for wrong, right in zip(results, results_of(patched, backend)):
            halves = [float(each) / 2 for each in wrong["whole"]["losses"]]
            assert list(map(float, right["whole"]["losses"])) == pytest.approx(halves, abs=1e-3)
            assert right["resumed"]["weights"] == right["whole"]["weights"]
        return
    found = list(differences(without, patched, MAY_HEAR, ()))
    if found:
        pytest.fail("\n".join(found[:8]), pytrace=False)


@cases
def test_it_goes_through_the_patches(releases, backend, job):
    *_, with_opt_ins = runs(releases, backend, job)
    results_of(with_opt_ins, backend)
    needed = {each for each in REACHES[job] if sharing.has(stack_of(releases).versions, each)}
    assert needed
    assert needed - set(with_opt_ins["ranks"][0]["reached"]) == set()


@cases
def test_the_opt_ins_resume_to_the_same_weights(releases, backend, job):
    *_, with_opt_ins = runs(releases, backend, job)
    for result in results_of(with_opt_ins, backend):
        assert result["resumed"]["weights"] == result["whole"]["weights"]
