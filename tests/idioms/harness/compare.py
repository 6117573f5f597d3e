"""What differs between a run without hfpatch and the same run with it."""

import re
from collections import Counter

_ABSENT = "(absent)"
_COMPARED = ("result", "random state", "calls")
# A patch may add a key to these, which the libraries ignore.
_RANDOM_STATES = re.compile(r"(random_states_\d+\.pkl|rng_state(_\d+)?\.pth)$")
_CLAIMS_A_FIX = re.compile(r"corrected a wrong result")


def differences(without, patched, may_hear, corrects):
    if "error" in patched:
        yield f"it fails with hfpatch:\n{patched['error']}"
        return
    for rank, (before, after) in enumerate(zip(without["ranks"], patched["ranks"])):
        where = f"rank {rank}, " if len(without["ranks"]) > 1 else ""
        for part in _COMPARED:
            yield from _between(before[part], after[part], where + part)
        for part in ("warnings", "logs"):
            yield from _between(Counter(before[part]), Counter(after[part]), f"{where}count of {part}")
        for notice in after["notices"]:
            if not any(each in notice for each in (corrects if _CLAIMS_A_FIX.search(notice) else may_hear)):
                yield f"{where}it hears: {notice}"
    files = dict(patched["files"])
    for name in filter(_RANDOM_STATES.search, files.keys() & without["files"].keys()):
        if isinstance(files[name], dict):
            files[name] = {key: value for key, value in files[name].items() if key in without["files"][name]}
    yield from _between(without["files"], files, "files")


def _between(before, after, where):
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from _between(before.get(key, _ABSENT), after.get(key, _ABSENT), f"{where}[{key[:200]}]")
    elif before != after:
        nested = isinstance(before, list) and isinstance(after, list) and not any(isinstance(x, str) for x in before)
        if nested and len(before) == len(after):
            for index, pair in enumerate(zip(before, after)):
                yield from _between(*pair, f"{where}[{index}]")
        else:
            yield f"{where}: {str(before)[:400]} without hfpatch, {str(after)[:400]} with it"
