"""What must always be true, on real releases, without hfpatch and with it. lab/reports/invariants.md has the method."""

import pytest

from lab.sweep.probing import Prober
from tests.invariants import report, runs
from tests.invariants.known import checks_of

EVERY_RUN = runs.every_run()
# A patch for a silent bug, and a run in which an invariant needs it.
NEEDED = {
    "accumulation-averages-batches": runs.Run("transformers", runs.NEWEST, ("t5",)),
    "frozen-weights-stay-frozen": runs.Run("transformers", runs.NEWEST, ("whisper",)),
    "tokenizer-follows-its-file": runs.Run("transformers", runs.NEWEST, ("tokenizers",)),
    "merged-head-is-untied": runs.Run("transformers", runs.NEWEST, ("adapters",)),
    "resume-keeps-data-order": runs.Run("transformers", "4.37.2", ("resumes",)),
    "stream-begins-each-pass-anew": runs.Run("datasets", "2.20.0", ("streams",)),
}


@pytest.fixture(scope="module")
def prober():
    with Prober() as pool:
        yield pool


@pytest.fixture(scope="module")
def results(request, prober):
    """The runs of the newest release go first, one by one, since the others read what they save."""
    wanted = [item.callspec.params.get("run") for item in request.session.items if hasattr(item, "callspec")]
    wanted = [each for each in dict.fromkeys(wanted) if each is not None]
    for each in wanted:
        if each.release == runs.NEWEST:
            prober.submit(runs.results, prober, each).result()
    return {each: prober.submit(runs.results, prober, each) for each in wanted}


def is_lost(result):
    """A result that could not be stored must not pass for a model that cannot be built."""
    return str(runs.FOLDER) in result.get("unbuilt", "")


def faults(run, found):
    checks = list(checks_of(run, found))
    assert checks, "nothing was checked"
    is_common = {*runs.COMMONEST, *runs.CLASSIFIERS}.__contains__
    return [
        *(f"lost to the cache: {name}" for name, ways in found.items() if any(map(is_lost, ways.values()))),
        *(f"harm: {each}" for each in checks if each.is_harm),
        *(f"not listed: {each}" for each in checks if each.fails and not each.is_harm and not each.reason),
        *(
            f"silent, and common: {each}"
            for each in checks
            if each.patched.startswith("silent") and is_common(each.subject)
        ),
    ]


@pytest.mark.parametrize("run", runs.sample(), ids=str)
def test_a_sample_holds(run, results):
    assert faults(run, results[run].result()) == []


@pytest.mark.slow
@pytest.mark.parametrize("run", EVERY_RUN, ids=str)
def test_they_hold_or_have_a_listed_reason(run, results):
    found = results[run].result()
    assert faults(run, found) == []
    if run.is_wide and run.release == runs.NEWEST:
        assert sum("checks" in each["plain"] for each in found.values()) >= 150


@pytest.mark.slow
@pytest.mark.parametrize("patch_id", NEEDED)
def test_one_turns_red_without_the_patch(patch_id, prober):
    run = NEEDED[patch_id]
    assert faults(run, runs.results(prober, run)) == []
    assert any("silent" in each for each in faults(run, runs.results(prober, run, disable=patch_id)))


@pytest.mark.slow
def test_the_report_counts_every_run(prober):
    report.write({run: runs.results(prober, run) for run in EVERY_RUN}, len(EVERY_RUN))
    assert report.PAGE.read_text().count("| transformers |") == sum(run.package == "transformers" for run in EVERY_RUN)
