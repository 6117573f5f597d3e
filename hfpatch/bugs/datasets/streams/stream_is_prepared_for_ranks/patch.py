"""prepare_data_loader() asks a stream for `n_shard`, and means `n_shards`."""

from typing import Any

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def n_shard(stream: Any) -> int:
        patch.fired()
        return stream.n_shards

    patch.add("datasets.iterable_dataset:IterableDataset.n_shard", property(n_shard))
