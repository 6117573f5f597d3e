"""Each bug's README has the shape that the commands and the catalogue rely on, and the manual's links resolve."""

from __future__ import annotations

import re
from pathlib import Path

import pytest

from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from lab.cache import CHECKOUT

ENTRIES = (*load_matrix().patches, *load_matrix().advisories)
FOLDERS = ("docs", "examples", "hfpatch", "lab", "tests")
PAGES = sorted([*CHECKOUT.glob("*.md"), *(page for folder in FOLDERS for page in (CHECKOUT / folder).rglob("*.md"))])
OPTIONAL = ("Limits", "Error messages", "Traceback frames", "Upstream")
LONGEST_TITLE, LONGEST_PARAGRAPH = 100, 200

each_bug = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.id)


def folder_of(entry: Entry) -> Path:
    return CHECKOUT.joinpath(*entry.package.split("."))


def without_code_blocks(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_bug
def test_the_title_says_what_goes_wrong(entry: Entry) -> None:
    title = entry.readme.title
    assert (folder_of(entry) / "README.md").read_text(encoding="utf-8").startswith(f"# {title}\n")
    assert re.sub(r"[ _]", "-", title.lower()) != entry.id
    assert " " in title and len(title) <= LONGEST_TITLE
    assert not set(title) & set("[]|"), "it is the text of a link in a table"
    assert [each.id for each in ENTRIES if each.readme.title == title] == [entry.id]


@each_bug
def test_the_sections_are_the_known_ones_in_their_order(entry: Entry) -> None:
    headings = re.findall(r"^## (.+)", without_code_blocks(folder_of(entry) / "README.md"), re.MULTILINE)
    remedy = "What to do" if entry.kind == ADVISORY else "What hfpatch does"
    assert headings == ["What you see", remedy, *(each for each in OPTIONAL if each in headings)]
    assert all(entry.readme.sections.values())


@each_bug
def test_there_is_an_example(entry: Entry) -> None:
    assert re.search(r"^```\w+\n.+\n```$", entry.readme.example, re.MULTILINE | re.DOTALL)


@each_bug
@pytest.mark.parametrize("part", ["summary", "remedy"])
def test_what_is_shown_alone_is_short_plain_text(entry: Entry, part: str) -> None:
    text = getattr(entry.readme, part)
    assert text.endswith(".") and len(text) <= LONGEST_PARAGRAPH
    assert "`" not in text and "](" not in text, "notices and tables print it as it is"


@each_bug
def test_what_enabling_does_is_described(entry: Entry) -> None:
    sources = [file.read_text(encoding="utf-8") for file in folder_of(entry).glob("*.py")]
    if entry.kind == "opt-in" or any("patch.opted_in" in source for source in sources):
        assert f"HFPATCH_ENABLE={entry.id}" in entry.readme.details + entry.readme.limits


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_within_the_repository_resolve(page: Path) -> None:
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or target.suffix != ".md" or anchor in anchors_of(target), link
