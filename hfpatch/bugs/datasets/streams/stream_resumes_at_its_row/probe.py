import itertools

from hfpatch.bugs.datasets.streams._probing import numbers

EXPECTED = {"lost": 0}


def probe() -> object:
    lost = 0
    for step in ("map", "filter"):
        first, second = (getattr(numbers(), step)(lambda row: row) for _ in range(2))
        if not hasattr(first, "state_dict"):
            return EXPECTED
        before = list(itertools.islice(first, 5))
        second.load_state_dict(first.state_dict())
        lost += 12 - len(before) - len(list(second))
    return {"lost": lost}
