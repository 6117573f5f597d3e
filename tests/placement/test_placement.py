"""Every scenario works with hfpatch, on releases of transformers from each era."""

import pytest

from hfpatch.cli.verify.worker import Job
from lab.environments import releases, stacks
from lab.sweep.probing import Prober

RELEASES = ["4.25.1", "4.28.1", "4.31.0", "4.35.2", "4.38.2", "4.42.4", "4.46.3", "4.50.3", "4.53.3", "4.57.6"]
RELEASES.append(releases.within("transformers")[-1])
# These index logits with a tensor on another GPU. That stack has torch 1.13, which shows no indexing to hfpatch.
LEFT = {"4.25.1": [f"loss {family}ForSequenceClassification" for family in ("GPT2", "GPTJ", "OPT")]}


@pytest.fixture(scope="module")
def runs(request):
    job = Job("", "tests.placement.scenarios", "transformers.trainer")
    wanted = [item.callspec.params["release"] for item in request.session.items]
    with Prober() as prober:
        yield {each: prober.submit(prober.run, stacks.around("transformers", each), [job], True) for each in wanted}


@pytest.mark.parametrize("release", RELEASES)
def test_the_scenarios_work(release, runs):
    [outcome] = runs[release].result()
    assert not outcome.error, outcome.log
    assert sorted(outcome.value) == LEFT.get(release, []), "\n".join(f"{k}: {v}" for k, v in outcome.value.items())
