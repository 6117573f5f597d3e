"""An evaluation set is taken from a stream that has a shard for each worker."""

from datasets import Dataset
from datasets.distributed import split_dataset_by_node

REACHES = ["cut-stream-keeps-its-rows"]
NEEDS = ["cut-stream-keeps-its-rows"]


def run():
    stream = Dataset.from_dict({"n": list(range(12))}).to_iterable_dataset(num_shards=4)
    return [list(split_dataset_by_node(stream.take(5), rank, 2)) for rank in range(2)]
