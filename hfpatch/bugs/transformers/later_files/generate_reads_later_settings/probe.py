"""min_p=1 leaves only the likeliest token."""

from __future__ import annotations

from hfpatch.bugs.transformers.later_files._probing import sampling_is_greedy

EXPECTED = {"greedy": True}


def probe() -> object:
    return {"greedy": sampling_is_greedy(min_p=1.0)}
