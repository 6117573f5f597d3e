import datasets

from hfpatch.bugs.datasets.streams._probing import numbers

EXPECTED = {"a": 0, "b": 0, "c": 0}


def probe() -> object:
    joined = datasets.concatenate_datasets([numbers(name) for name in EXPECTED], axis=1)
    return next(iter(joined))
