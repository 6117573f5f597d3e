"""Which catalogue a result was measured on, and the sentence of a page that says so."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab.cache import CHECKOUT

REPORTS = CHECKOUT / "lab" / "reports"
_SENTENCE = re.compile(r"Measured on (?:the present|an earlier) catalogue, of (\d+) patches<!-- (\w+) -->\.")


def stamp_of(patches: Iterable[Entry]) -> str:
    """How many there are, and a digest of their ids, kinds and ranges."""
    rows = sorted((each.id, each.kind, each.required) for each in patches)
    return f"{len(rows)} {hashlib.sha1(repr(rows).encode()).hexdigest()[:8]}"


def present() -> str:
    return stamp_of(load_matrix().patches)


def sentence(stamp: str) -> str:
    count, digest = stamp.split()
    age = "the present" if stamp == present() else "an earlier"
    return f"Measured on {age} catalogue, of {count} patches<!-- {digest} -->."


def mark_as_measured(page: Path) -> None:
    """For a page that is its own result file."""
    page.write_text(_SENTENCE.sub(sentence(present()), page.read_text()))


def pages() -> dict[Path, str]:
    """Each with its sentences as they read today."""
    texts = {
        each: each.read_text() for each in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"), *REPORTS.glob("*.md"))
    }
    return {page: _SENTENCE.sub(lambda found: sentence(f"{found[1]} {found[2]}"), text) for page, text in texts.items()}
