import itertools

from hfpatch.bugs.datasets.streams._probing import numbers

EXPECTED = {"lost": 0}


def probe() -> object:
    lost = 0
    for step in ("map", "filter"):
        first, second, third = (getattr(numbers(), step)(lambda row: row) for _ in range(3))
        if not hasattr(first, "state_dict"):
            return EXPECTED
        before = list(itertools.islice(first, 5))
        second.load_state_dict(first.state_dict())
        before += itertools.islice(second, 2)
        third.load_state_dict(second.state_dict())
        lost += abs(12 - len(before) - len(list(third)))
    return {"lost": lost}
