"""python -m lab api: writes hfpatch/catalog/removed and modules.json, and the tables of its report."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from packaging.version import Version

from hfpatch.catalog import removed
from lab import catalogue
from lab.api import measure, modules, removals, usage

PAGE = catalogue.REPORTS / "removed-names.md"
_KINDS = ("names", "members", "arguments")
_COMMON = 2  # packages of the sample


def _count_rows(library: str, counts: dict[str, Counter[str]]) -> Iterator[Sequence[str]]:
    by_series: dict[str, Counter[str]] = {}
    for release in sorted(counts, key=Version):
        by_series.setdefault(".".join(release.split(".")[:2]), Counter()).update(counts[release])
    for series, count in (*by_series.items(), ("all", sum(counts.values(), Counter()))):
        yield (
            f"{library} {series}",
            *(f"{count[f'{kind} back']} of {count[kind]}" if count[kind] else "" for kind in _KINDS),
        )


def _common_rows() -> Iterator[Sequence[str]]:
    users = usage.users()
    found: dict[str, tuple[int, removed.Removal]] = {}
    for each in removed.mentioning(""):
        keys = [f"{each.module}.{each.name}", f"{each.library}.{each.name}" * each.is_argument]
        count = max(users[key] for key in (*keys, f".{each.name.partition('.')[2]}" * each.is_telling))
        if count >= _COMMON and not each.span.fixed:
            name = each.name.rpartition(".")[2]
            found[name] = max(found.get(name, (0, each)), (count, each), key=lambda pair: pair[0])
    for is_back, title in ((True, "Comes back"), (False, "Does not")):
        ranked = sorted(found.items(), key=lambda item: (-item[1][0], item[0]))
        yield title, ", ".join(f"`{name}` {count}" for name, (count, each) in ranked if each.comes_back == is_back)


def _with_table(page: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
    return re.sub(rf"(?m)^\| {header[0]} \|.*\n(?:\|.*\n)*", lambda _: lines, page)


def main() -> None:
    modules.write()
    counts = {library: measure.write(library, removals.found_in(library)) for library in removed.LIBRARIES}
    rows = [row for library in counts for row in _count_rows(library, counts[library])]
    page = _with_table(PAGE.read_text(), ("Removed in", "Names", "Methods and attributes", "Arguments"), rows)
    PAGE.write_text(_with_table(page, ("With hfpatch", "Name, and the packages that use it"), list(_common_rows())))
    catalogue.mark_as_measured(PAGE)


if __name__ == "__main__":
    main()
