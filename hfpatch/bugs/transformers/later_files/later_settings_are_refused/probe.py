"""A small top_h leaves only the likeliest token. A version that does not know it must not sample from all."""

from __future__ import annotations

from hfpatch.bugs.transformers.later_files._probing import is_refusal, sampling_is_greedy

EXPECTED = {"right_or_refused": True}


def probe() -> object:
    try:
        return {"right_or_refused": sampling_is_greedy(top_h=0.001)}
    except ValueError as error:
        if not is_refusal(error):
            raise
        return EXPECTED
