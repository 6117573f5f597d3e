"""Writes lab/reports/invariants.md: the text above its first table stays, and the tables are made anew."""

from collections import Counter

from lab import catalogue
from tests.invariants.known import KNOWN, RIGHT, checks_of

PAGE = catalogue.REPORTS / "invariants.md"
UNBUILT = catalogue.REPORTS / "invariants-unbuilt.md"


def write(results, planned):
    """Takes the results of the runs that were made, and the number of all."""
    checks = {run: list(checks_of(run, found)) for run, found in results.items()}
    rows = [(run.package, run.release, _built(run, results[run]), *_counts(each)) for run, each in checks.items()]
    head = (
        "Package",
        "Release",
        "Architectures",
        "Checks",
        "Silent without",
        "Silent with",
        "Errors without",
        "Errors with",
    )
    left = Counter(each.reason.reason for some in checks.values() for each in some if each.fails and each.reason)
    reasons = [(left[each], each) for each in dict.fromkeys(each.reason for each in KNOWN) if left[each]]
    parts = [
        PAGE.read_text().partition("## Results")[0] + "## Results",
        f"{len(results)} of the {planned} runs have been made. {catalogue.sentence(catalogue.present())}",
        _table(head, rows),
        "## What is left",
        f"`tests/invariants/known.yaml` names the architectures. Some [cannot be built]({UNBUILT.name}).",
        _table(("Checks", "Why they have no patch"), reasons),
    ]
    PAGE.write_text("\n\n".join(parts) + "\n")
    newest, found = next(iter(results.items()))
    unbuilt = [
        (name, f"`{each['plain']['unbuilt'][:90]}`") for name, each in found.items() if "unbuilt" in each["plain"]
    ]
    title = f"# Architectures of transformers {newest.release} that have no tiny model"
    note = "Their default configs do not shrink by the general rules, or they need inputs or packages of their own."
    UNBUILT.write_text(f"{title}\n\n{note}\n\n{_table(('Architecture', 'The first error'), unbuilt)}\n")


def _built(run, found):
    return sum("saved" in each["plain"].get("checks", ()) and ":" not in name for name, each in found.items()) or ""


def _counts(checks):
    applied = sum(bool(each.plain or each.patched) for each in checks)
    verdicts = [[each.plain for each in checks if each.plain != RIGHT], [each.patched for each in checks]]
    return applied, *(sum(each.startswith(how) for each in some) for how in ("silent", "raises") for some in verdicts)


def _table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(str(cell).replace('|', '/') for cell in line)} |" for line in lines)
