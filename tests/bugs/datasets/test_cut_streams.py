import pytest
from torch.utils.data import DataLoader, IterableDataset


def stream(numbers, shards, column="n"):
    from datasets import Dataset

    return Dataset.from_dict({column: list(numbers)}).to_iterable_dataset(num_shards=shards)


def joined(shards):
    """Before datasets 4.6, it counts the shards of the source that has the fewest."""
    from datasets import concatenate_datasets

    return concatenate_datasets([stream(range(4), shards), stream(range(4, 12), 4)])


def rows(source, workers):
    return sorted(row["n"] for row in DataLoader(source, batch_size=None, num_workers=workers))


@pytest.mark.needs("cut-stream-keeps-its-rows", "datasets >=2.21.0")
def test_ranks_that_skip_lose_no_rows_of_a_joined_stream_to_idle_workers():
    from datasets import concatenate_datasets
    from datasets.distributed import split_dataset_by_node

    side_by_side = concatenate_datasets([stream(range(12), 4), stream(range(12), 4, "m")], axis=1)
    for source in (joined(1), side_by_side):
        assert rows(split_dataset_by_node(source, 0, 1).skip(0), workers=2) == list(range(12))
    assert rows(split_dataset_by_node(joined(2), 0, 1).skip(0), workers=3) == list(range(12))


@pytest.mark.needs("cut-stream-keeps-its-rows", "datasets <4.6.0")
def test_idle_workers_lose_no_rows_that_are_taken_from_a_joined_stream():
    assert len(set(rows(joined(1).take(12), workers=2))) == 12


class OwnStream(IterableDataset):
    def __init__(self, source):
        self.source = source

    def __iter__(self):
        return iter(self.source)


@pytest.mark.needs("cut-stream-keeps-its-rows", "datasets >=2.21.0")
@pytest.mark.parametrize("wrap", [OwnStream, lambda source: source])
def test_a_skipped_stream_that_accelerate_shares_out_again_keeps_its_rows(wrap):
    from accelerate.data_loader import IterableDatasetShard
    from datasets.distributed import split_dataset_by_node

    found = []
    for rank in range(2):
        of_rank = split_dataset_by_node(stream(range(12), 2), rank, 2).skip(2)
        found += rows(IterableDatasetShard(wrap(of_rank), num_processes=2, process_index=rank), workers=0)
    assert sorted(found) == list(range(2, 12))
