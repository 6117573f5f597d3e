"""`python -m lab grid` runs the grid and the projects' stacks, goes on where it was stopped, and writes the page."""

from __future__ import annotations

import sys
import time
from concurrent.futures import as_completed

from lab.grid import cells, page, results, verdicts
from lab.sweep.probing import Prober

REAL_MODEL = "distilbert/distilgpt2"
WITH_THE_REAL_MODEL = ("qwen", "internvl")


def main() -> int:
    projects = {name: (stack, "") for name, stack in cells.projects().items()}
    projects.update({f"{name}, {REAL_MODEL}": (projects[name][0], REAL_MODEL) for name in WITH_THE_REAL_MODEL})
    grid = {cell: (cell.stack, "") for cell in cells.cells()}
    start = time.monotonic()
    with Prober() as prober:
        wanted = dict.fromkeys([*projects.values(), *grid.values()])
        futures = {prober.submit(verdicts.judge, prober, *each): each for each in wanted}
        found = {}
        for done, future in enumerate(as_completed(futures), 1):
            verdict = found[futures[future]] = future.result()
            left = (time.monotonic() - start) / done * (len(futures) - done)
            outcome = f"{verdict.without} without, {verdict.patched} with"
            print(f"[{done}/{len(futures)}, {left:.0f} s left] {futures[future][0]}: {outcome}", flush=True)
    results.record(
        {name: found[each] for name, each in projects.items()}, {cell: found[each] for cell, each in grid.items()}
    )
    for file, chart in page.charts().items():
        chart.draw(file)
    for file, text in page.files().items():
        file.write_text(text)
    faults = [f"{stack}: {fault}" for (stack, _), verdict in found.items() for fault in verdict.faults]
    faults += [f"{name} does not run" for name, each in projects.items() if found[each].patched != results.RUNS]
    print("\n".join([*page.figures(), *sorted(faults)]))
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
