"""min_p=1 leaves only the likeliest token, and so does a small top_h."""

from hfpatch.bugs.transformers.later_files._probing import sampling_is_greedy

EXPECTED = {"min_p": True, "top_h": True}


def probe() -> object:
    return {"min_p": sampling_is_greedy(min_p=1.0), "top_h": sampling_is_greedy(top_h=0.001)}
