"""accelerate's own tests pass with hfpatch wherever they pass without it."""

import pytest

from lab import upstream

# For each release, the tests that assert a bug, and why hfpatch must fail them. None does so far.
ASSERT_THE_BUG = {
    "0.17.1": {},
    "0.21.0": {},
    "0.33.0": {},
}


@pytest.mark.parametrize("release", ASSERT_THE_BUG)
def test_accelerates_own_tests(release):
    passing = [name for name, outcome in upstream.outcomes(release, patched=False).items() if outcome == "passed"]
    patched = upstream.outcomes(release, patched=True)
    broken = {name: patched.get(name) for name in passing if patched.get(name) != "passed"}
    print(f"accelerate {release}: {len(passing)} of {len(patched)} pass unpatched, {len(broken)} of them fail patched")
    assert len(passing) > 70
    assert broken.keys() == ASSERT_THE_BUG[release].keys(), broken
