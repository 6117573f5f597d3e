"""The comparison itself must be able to fail, in each of its parts."""

import pytest

from tests.idioms.harness.compare import differences

RANK = {
    "result": ["1"],
    "random state": {"torch": "a"},
    "calls": {"len": 1},
    "warnings": ["w"],
    "logs": [],
    "notices": [],
}
FILES = {"model.bin": {"weight": "1"}, "rng_state.pth": {"cpu": "1"}}


def compared(files=FILES, may_hear=(), corrects=(), **changed):
    without, patched = {"ranks": [RANK, RANK], "files": FILES}, {"ranks": [RANK, {**RANK, **changed}], "files": files}
    return list(differences(without, patched, may_hear, corrects))


@pytest.mark.parametrize(
    "change",
    [
        {"result": ["2"]},
        {"random state": {"torch": "b"}},
        {"calls": {"len": 2}},
        {"calls": {"len": 1, "iter": 1}},
        {"warnings": ["w", "w"]},
        {"logs": ["text"]},
        {"notices": ["some-id: seen"]},
        {"notices": ["some-id has corrected a wrong result"], "may_hear": ["some-id"]},
        {"files": {**FILES, "new": "1"}},
        {"files": {**FILES, "model.bin": {"weight": "1", "new": "1"}}},
        {"files": {**FILES, "rng_state.pth": {"cpu": "2"}}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_difference_is_found(change):
    assert len(compared(**change)) == 1


def test_what_is_allowed_is_not():
    assert compared(files={**FILES, "rng_state.pth": {"cpu": "1", "order": "2"}}) == []
    assert compared(notices=["some-id: seen"], may_hear=["some-id"]) == []
    assert compared(notices=["some-id has corrected a wrong result"], corrects=["some-id"]) == []
