"""Reads a bug's README.md, the one source of its prose."""

from __future__ import annotations

import functools
import pkgutil
import re
from typing import NamedTuple


class Readme(NamedTuple):
    title: str
    summary: str  # the first paragraph
    remedy: str  # the first paragraph of "What hfpatch does", or of an advisory's "What to do"
    errors: tuple[str, ...]  # parts of the error messages
    frames: tuple[str, ...]  # for errors with other causes too: a traceback must have all that one line names
    upstream: tuple[str, ...]
    sections: dict[str, str]  # the Markdown under each heading

    @property
    def example(self) -> str:
        return self.sections.get("What you see", "")

    @property
    def details(self) -> str:
        """What follows the remedy in its section."""
        return _remedy_section(self.sections).partition("\n\n")[2]

    @property
    def limits(self) -> str:
        return self.sections.get("Limits", "")


@functools.lru_cache(maxsize=None)
def load_readme(package: str) -> Readme:
    """Through the top package, so that it imports nothing and also reads from a zip file."""
    top, *folders = package.split(".")
    return parse_readme((pkgutil.get_data(top, "/".join([*folders, "README.md"])) or b"").decode())


def parse_readme(text: str) -> Readme:
    opening, *parts = re.split(r"^## (.+)\n", text.replace("\r\n", "\n"), flags=re.MULTILINE)
    sections = {heading: body.strip() for heading, body in zip(parts[::2], parts[1::2])}
    title, _, introduction = opening.partition("\n")
    return Readme(
        title=title.lstrip("# "),
        summary=_first_paragraph(introduction),
        remedy=_first_paragraph(_remedy_section(sections)),
        errors=_fenced_lines(sections.get("Error messages", "")),
        frames=_fenced_lines(sections.get("Traceback frames", "")),
        upstream=tuple(re.findall(r"^- (https://\S+)", sections.get("Upstream", ""), re.MULTILINE)),
        sections=sections,
    )


def _remedy_section(sections: dict[str, str]) -> str:
    return sections.get("What hfpatch does") or sections.get("What to do", "")


def _first_paragraph(text: str) -> str:
    return " ".join(text.strip().partition("\n\n")[0].split())


def _fenced_lines(text: str) -> tuple[str, ...]:
    return tuple(text.partition("```text\n")[2].partition("\n```")[0].splitlines())
