"""The releases at which a range can be wrong."""

from __future__ import annotations

from packaging.version import Version

from hfpatch import _gate, _matrix
from hfpatch._matrix import Entry
from lab import releases, stacks
from lab.stacks import Stack


def edges(entry: Entry) -> list[Stack]:
    """For each range: the first and last affected release, the one before, and the first fixed one."""
    found = []
    for combination in entry.affects:
        for package, span in combination.items():
            known, inside = releases.within(package), releases.within(package, span)
            for bound in filter(None, span):
                if bound not in map(Version, known):
                    raise ValueError(f"{entry.id}: {package} {bound} is not a known release")
            first, last = known.index(inside[0]), known.index(inside[-1])
            positions = [first - 1, first, last, last + 1]
            if span.fixed is None and any(other.fixed for other in combination.values()):
                positions = positions[:2]  # the newest release does not run beside a companion that old
            chosen = [known[position] for position in positions if 0 <= position < len(known)]
            found += [stacks.around(package, release, combination) for release in chosen]
    return list(dict.fromkeys(found))


def claimed(entry: Entry, stack: Stack) -> bool:
    """Whether the matrix says that the stack has the bug."""
    return _gate.affected(entry, dict(stack.pins), _matrix.load().oldest).state == "waiting"


def extra_stacks() -> dict[Stack, list[str]]:
    """A few stacks that between them need every patch that no named stack does, each with those ids."""
    left = [each for each in _matrix.load().patches if not any(claimed(each, s) for s in stacks.named().values())]
    candidates = list(dict.fromkeys(stack for entry in left for stack in edges(entry) if claimed(entry, stack)))

    def served_by(stack: Stack) -> list[str]:
        return [entry.id for entry in left if claimed(entry, stack)]

    chosen = {}
    while left:
        best = max(candidates, key=lambda stack: (len(served_by(stack)), stack.day))
        chosen[best] = served_by(best)
        left = [entry for entry in left if entry.id not in chosen[best]]
    return chosen
