from hfpatch.bugs.datasets.streams._probing import numbers

EXPECTED = [12, 12]


def probe() -> object:
    stream = numbers().map(lambda row: row)
    return [len(list(stream)) for _ in range(2)]
