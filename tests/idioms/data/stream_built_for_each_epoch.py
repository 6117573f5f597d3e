"""A stream is built anew for each epoch, and resumed only where a table has ended."""

import itertools

from datasets import Dataset, concatenate_datasets

REACHES = [
    "joined-streams-keep-their-columns",
    "stream-begins-each-pass-anew",
    "stream-is-prepared-for-ranks",
    "stream-resumes-at-its-row",
]
NEEDS = ["datasets >=2.20.0"]


def source(column):
    return Dataset.from_dict({column: list(range(8))}).to_iterable_dataset(num_shards=2)


def stream():
    return source("n").map(lambda row: row)


def run():
    first, second = stream(), stream()
    before = list(itertools.islice(first, 4))
    state = first.state_dict()
    second.load_state_dict(state)
    joined = concatenate_datasets([source("a")], axis=1)
    return [[list(stream()) for _ in range(2)], before, repr(state), list(second), list(joined)]
