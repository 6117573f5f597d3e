from itertools import islice

import pytest

pytestmark = pytest.mark.needs("stream-resumes-at-its-row")


def joined_and_mapped():
    from datasets import Dataset, concatenate_datasets

    parts = [Dataset.from_dict({"n": list(range(first, first + 8))}) for first in (0, 8)]
    return concatenate_datasets([each.to_iterable_dataset(num_shards=2) for each in parts]).map(lambda row: row)


def test_two_passes_at_once_over_a_joined_stream_do_not_raise():
    stream = joined_and_mapped()
    assert [row["n"] for row, _ in zip(stream, stream)][:8] == list(range(8))


@pytest.mark.parametrize("stop", [1, 2, 10])
def test_a_shuffled_stream_repeats_no_row(stop):
    first, second = (joined_and_mapped().shuffle(seed=0, buffer_size=1) for _ in range(2))
    before = list(islice(first, stop))
    second.load_state_dict(first.state_dict())
    seen = [row["n"] for row in [*before, *second]]
    assert len(seen) == len(set(seen)) >= 15  # the row in the buffer is lost


def test_a_resumed_stream_resumes_again():
    seen, state = [], None
    for rows in (3, 6, None):
        stream = joined_and_mapped()
        if state:
            stream.load_state_dict(state)
        seen += [row["n"] for row in islice(stream, rows)]
        state = stream.state_dict()
    assert seen == list(range(16))
