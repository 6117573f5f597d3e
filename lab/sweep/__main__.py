"""Runs every probe on every release that matters, and compares what it finds with the matrix.

    python -m lab sweep [ID...]

Each result is kept until its patch, its probe or the matrix's claim changes, so a stopped sweep goes on where it was.
"""

from __future__ import annotations

import hashlib
import json
import sys
import time
from collections.abc import Sequence
from concurrent.futures import as_completed
from itertools import groupby
from typing import Any

from packaging.version import Version

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab import generated, index, sources
from lab.cache import CHECKOUT, ROOT
from lab.environments import releases
from lab.sweep import differential, findings
from lab.sweep.edges import claimed
from lab.sweep.probing import Prober

Point = tuple[str, str]  # a package and its release
Results = dict[str, dict[str, Any]]  # by id: the verdict without hfpatch, and the faults


class Sweep:
    def __init__(self, prober: Prober, entries: Sequence[Entry]) -> None:
        self._prober, self._entries = prober, entries
        self._code = {entry.id: sources.digest(entry) for entry in entries}
        self.results: dict[Point, Results] = {}

    def run(self, wanted: Sequence[Point]) -> None:
        futures = {
            self._prober.submit(self._one, each): each for each in dict.fromkeys(wanted) if each not in self.results
        }
        start = time.monotonic()
        for done, future in enumerate(as_completed(futures), 1):
            results = self.results[futures[future]] = future.result()
            bugs, faults = (
                sum(each["verdict"] == "bug" for each in results.values()),
                sum(bool(each["faults"]) for each in results.values()),
            )
            left = (time.monotonic() - start) / done * (len(futures) - done)
            point = " ".join(futures[future])
            print(f"[{done}/{len(futures)}, {left:.0f} s left] {point}: {bugs} bugs, {faults} surprises", flush=True)

    def _one(self, point: Point) -> Results:
        stack = findings.stack_at(*point)
        entries = [entry for entry in self._entries if point[0] in findings.swept_along(entry)]
        folder = ROOT / "sweep"
        folder.mkdir(exist_ok=True, parents=True)
        files = {}
        for entry in entries:
            recipe = (self._code[entry.id], stack, entry.kind, entry.module, entry.readme.errors, claimed(entry, stack))
            files[entry.id] = folder / hashlib.sha1(repr(recipe).encode()).hexdigest()
        probes = [(entry, differential.probes_of(entry)[0]) for entry in entries if not files[entry.id].exists()]
        for trial in differential.run(self._prober, stack, probes):
            result = {
                "verdict": trial.unpatched.verdict(trial.entry.readme.errors),
                "said": str(trial.unpatched),
                "faults": trial.faults(claimed(trial.entry, stack)),
            }
            draft = files[trial.entry.id].with_suffix(".tmp")
            draft.write_text(json.dumps(result))
            draft.replace(files[trial.entry.id])
        return {name: json.loads(file.read_text()) for name, file in files.items()}


def series_of(package: str) -> list[list[str]]:
    """Groups of releases whose ends stand for the rest, as long as they agree."""
    known = releases.within(package)
    sampled_below = load_matrix().libraries[package].sampled_below
    if not sampled_below:
        return [[release] for release in known]
    sampled = [release for release in known if Version(release) < Version(sampled_below)]
    return [*(list(group) for _, group in groupby(sampled, lambda each: Version(each).release[:2])), known[-1:]]


def main(ids: list[str]) -> int:
    entries = [entry for entry in findings.swept_entries() if entry.id in ids or not ids]
    if unknown := set(ids) - {entry.id for entry in entries}:
        print(f"Not in the matrix, or a mismatch, which the grid covers: {', '.join(unknown)}", file=sys.stderr)
        return 2
    for release in releases.refresh():
        print(f"New: the matrix has not met {release}")

    index.write(CHECKOUT)
    named = [package for package in load_matrix().patched if any(package in findings.swept_along(e) for e in entries)]
    series = [(package, each) for package in named for each in series_of(package)]
    chosen = [(package, release) for package, each in series for release in (each[0], each[-1])]
    with Prober() as prober:
        sweep = Sweep(prober, entries)
        sweep.run(chosen)
        for package, each in series:
            first, last = (sweep.results[package, release] for release in (each[0], each[-1]))
            if any(first[name]["verdict"] != last[name]["verdict"] for name in first):
                chosen += [(package, release) for release in each]
        sweep.run(chosen)

    findings.record({each: (findings.stack_at(*each), sweep.results[each]) for each in chosen}, partial=bool(ids))
    generated.write()
    surprises = [
        f"{name} on {findings.stack_at(*point)}: {fault.splitlines()[0]}"
        for point, results in sweep.results.items()
        for name, result in results.items()
        for fault in result["faults"]
    ]
    print("\n".join(sorted(surprises)) or f"The matrix agrees with all {len(sweep.results)} stacks.")
    return int(bool(surprises))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
