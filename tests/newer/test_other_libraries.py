"""The newest tests of peft and of datasets' streams and formats, on old releases."""

import re

import pytest

from lab import catalogue
from tests.newer import other_runs

# The test uses a name or an argument that the release does not have.
_LATER_FEATURE = re.compile(r"NotInThisRelease|unexpected keyword argument|has no attribute|positional argument")


@pytest.mark.parametrize(
    ("package", "release"), [(name, each) for name, suite in other_runs.SUITES.items() for each in suite.releases]
)
def test_nothing_is_lost_and_the_page_has_the_counts(package, release):
    without, patched = (other_runs.outcomes(package, release, each) for each in (False, True))
    passing = [{test for test, outcome in each.items() if outcome == "passed"} for each in (without, patched)]
    assert {test: patched[test] for test in passing[0] - passing[1]} == {}
    failures = [each.splitlines()[0] for each in patched.values() if each.startswith("failure")]
    later = sum(bool(_LATER_FEATURE.search(each)) for each in failures)
    row = f"| {' | '.join(map(str, (f'{package} {release}', *map(len, passing), later, len(failures) - later)))} |"
    print(row)
    assert row in (catalogue.REPORTS / "newer-tests.md").read_text().splitlines(), "update lab/reports/newer-tests.md"
