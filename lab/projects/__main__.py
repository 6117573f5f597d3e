"""python -m lab projects [NAME...]"""

from __future__ import annotations

import sys

from lab.projects import results, trial


def main(names: list[str]) -> int:
    projects = results.projects()
    if unknown := set(names) - projects.keys():
        print(f"Not among {', '.join(projects)}: {', '.join(unknown)}", file=sys.stderr)
        return 2
    for name in names or projects:
        found = trial.run(name, projects[name])
        results.record(name, found)
        print(name, *(f"\n  {way}: {found[way]}" for way in ("check", *results.WAYS)), flush=True)
    results.PAGE.write_text(results.page())
    faults = list(results.faults())
    print("\n".join(faults) or results.figure())
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
