"""The order of the fixes on a pass over a prepared data loader."""

from enum import auto

from hfpatch.patching.stages import Stage

ITERATE_SHARD = "accelerate.data_loader:DataLoaderShard.__iter__"
ITERATE_DISPATCHER = "accelerate.data_loader:DataLoaderDispatcher.__iter__"
ITERATORS = (ITERATE_SHARD, ITERATE_DISPATCHER)


class Pass(Stage):
    """On both ITERATORS."""

    EMPTY_STREAM = auto()  # ends as a pass without batches, for all the others
    ACCUMULATION = auto()
    PLACE = auto()  # where a resumed pass begins, and how long it is
    EPOCH = auto()
    EMPTY_LOADER = auto()
    LIFETIME = auto()  # of a loader whose loop is left early
    BATCH_SIZE = auto()
    REMAINDER = auto()  # of the last batch
