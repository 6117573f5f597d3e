"""Code that works without hfpatch works the same with it."""

import pytest

from tests.idioms.harness.catalog import IDIOMS
from tests.idioms.harness.compare import differences
from tests.idioms.harness.stacks import MATRIX, has

RUNS = [(idiom, stack) for idiom in IDIOMS for stack in dict.fromkeys([*idiom.stacks, *idiom.quick_stacks])]
DEFAULT_PATCHES = [entry.id for entry in MATRIX.patches if entry.kind in ("crash", "wrong-result", "security")]


def _run(idiom, stack):
    marks = () if stack in idiom.quick_stacks else pytest.mark.slow
    return pytest.param([(idiom, stack)], id=f"{idiom.name}-{stack}", marks=marks)


@pytest.mark.parametrize("runs", [_run(*each) for each in RUNS])
def test_same_with_hfpatch(runs, outcomes):
    [(idiom, stack)] = runs
    without, patched = outcomes(idiom, stack)
    if "error" in without:
        pytest.fail(f"the idiom itself is wrong, since it fails without hfpatch:\n{without['error']}", pytrace=False)
    may_hear = [*idiom.may_hear, *(entry.id for entry in MATRIX.advisories)]
    found = list(differences(without, patched, may_hear, idiom.corrects))
    if found:
        pytest.fail("\n".join(found[:8]), pytrace=False)


def _claims(patch_id):
    claiming = [idiom for idiom in IDIOMS if patch_id in idiom.reaches]
    runs = [(idiom, stack) for idiom in claiming for stack in idiom.quick_stacks if has(stack, patch_id)]
    return pytest.param(patch_id, runs, id=patch_id)


@pytest.mark.parametrize("patch_id,runs", [_claims(each) for each in DEFAULT_PATCHES])
def test_default_patch_is_reached(patch_id, runs, outcomes):
    ranks = [rank for run in runs for rank in outcomes(*run)[1].get("ranks", ())]
    if not any(patch_id in rank["reached"] for rank in ranks):
        claims = [f"{idiom.name}-{stack}" for idiom, stack in runs]
        pytest.fail(f"no idiom went through {patch_id}. Those that name it: {claims}", pytrace=False)


def test_each_idiom_runs_somewhere_and_says_what_it_stands_for():
    assert [idiom.name for idiom in IDIOMS if not (idiom.stacks and idiom.habit and idiom.reaches)] == []
