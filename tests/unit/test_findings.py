"""The matrix and the docs against the sweep's last findings."""

import pytest

from hfpatch._watcher import LIBRARIES
from lab import compatibility_page, findings, releases
from lab.edges import claimed
from lab.stacks import Stack


@pytest.mark.parametrize("entry", findings.swept_entries(), ids=lambda entry: entry.id)
def test_the_range_is_the_one_that_the_sweep_found(entry):
    swept = [each for by_release in findings.load().values() for each in by_release.values() if entry.id in each.marks]
    assert swept, f"run: python -m lab sweep {entry.id}"
    for pins, marks in swept:
        affected = claimed(entry, Stack("", "2.1.2", tuple(pins.items())))
        assert marks[entry.id] == (findings.CURED if affected else findings.ABSENT), pins


def test_the_sweep_has_met_the_newest_releases():
    assert all(releases.within(package)[-1] in findings.load()[package] for package in LIBRARIES)


def test_the_compatibility_page_is_up_to_date():
    for file, text in compatibility_page.files().items():
        assert file.read_text() == text, "run: python -m lab docs"
