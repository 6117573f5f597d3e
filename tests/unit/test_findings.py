"""The matrix and the docs against the sweep's last findings."""

import pytest

from hfpatch.catalog.matrix import load_matrix
from lab import catalogue
from lab.cache import CHECKOUT
from lab.environments import releases
from lab.grid import page, results
from lab.pages import compatibility as compatibility_page
from lab.projects import results as of_projects
from lab.sweep import findings
from lab.sweep.edges import claimed


@pytest.mark.parametrize("entry", findings.swept_entries(), ids=lambda entry: entry.id)
def test_the_range_is_the_one_that_the_sweep_found(entry):
    swept = {
        findings.stack_at(package, release): finding.marks[entry.id]
        for package, by_release in findings.load().items()
        for release, finding in by_release.items()
        if entry.id in finding.marks
    }
    assert swept, f"run: python -m lab sweep {entry.id}"
    for stack, mark in swept.items():
        assert mark == (findings.FIXED if claimed(entry, stack) else findings.ABSENT), str(stack)


def test_the_sweep_has_met_the_newest_releases():
    swept = {package for entry in findings.swept_entries() for package in findings.swept_along(entry)}
    assert all(
        releases.within(package)[-1] in findings.load()[package] for package in swept & set(load_matrix().patched)
    )


def test_the_compatibility_page_is_up_to_date():
    for file, text in compatibility_page.files().items():
        assert file.read_text() == text, "run: python -m lab docs"
    for file, chart in compatibility_page.charts().items():
        assert chart.is_shown_in(file), "run: python -m lab docs"


def test_the_grid_left_no_failure_unexplained():
    verdicts = {**results.of_projects(), **results.of_cells()}
    assert {name: each.faults for name, each in verdicts.items() if each.faults} == {}


def test_the_job_ran_on_every_project():
    assert {each.patched for each in results.of_projects().values()} == {results.RUNS}


def test_the_readme_has_the_figures_of_the_grid():
    readme = (CHECKOUT / "README.md").read_text()
    assert [line for line in page.figures() if line not in readme] == []


def test_check_and_diagnose_were_right_about_every_project():
    assert (list(of_projects.load()), list(of_projects.faults())) == (list(of_projects.projects()), [])


def test_the_manual_has_the_results_of_the_projects():
    assert of_projects.PAGE.read_text() == of_projects.page(), "run: python -m lab projects"
    readme = (CHECKOUT / "README.md").read_text()
    assert of_projects.figure() in readme
    assert of_projects.measured_on() in readme


def test_a_page_says_when_its_figures_are_of_an_earlier_catalogue():
    assert "an earlier" in catalogue.sentence(catalogue.stamp_of(load_matrix().patches[1:]))
    assert "the present" in catalogue.sentence(catalogue.present())
    assert [page.name for page, text in catalogue.pages().items() if page.read_text() != text] == [], (
        "run: python -m lab docs"
    )
