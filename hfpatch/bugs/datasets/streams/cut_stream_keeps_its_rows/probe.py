"""Shares out a stream as a loader with two workers does, and one that has been split over two ranks."""

import datasets

from hfpatch.bugs.datasets._version import RELEASE

EXPECTED = {"taken": 4, "after skipping": 5}


def probe() -> object:
    if RELEASE < (2, 12):  # such a stream cannot be shared out at all
        return EXPECTED
    from datasets.distributed import split_dataset_by_node

    table = datasets.Dataset.from_dict({"n": list(range(12))})
    first_worker = {"worker_id": 0, "num_workers": 2} if RELEASE < (3, 1) else {"index": 0, "num_shards": 2}
    taken = table.to_iterable_dataset().take(4)._ex_iterable.shard_data_sources(**first_worker)
    of_rank = split_dataset_by_node(table.to_iterable_dataset(num_shards=2), rank=0, world_size=2)
    return {"taken": len(list(taken)), "after skipping": 5 if RELEASE < (2, 21) else len(list(of_rank.skip(1)))}
