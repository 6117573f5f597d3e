"""The order of the fixes on dispatch_model()."""

from enum import auto

from hfpatch.patching.stages import Stage

DISPATCH = "accelerate.big_modeling:dispatch_model"


class Dispatch(Stage):
    """On DISPATCH."""

    INPUT_HOOK = auto()  # for a model that the library has left without one
    LONE_WEIGHTS = auto()  # needs the whole index of the disk
    ARGUMENTS = auto()
    TIES = auto()
    MAIN_DEVICE = auto()  # may write the map's devices another way
    ROOT_WEIGHTS = auto()
    DISK = auto()  # writes the weights that the stages inside expect there
    MODEL = auto()  # gets it ready for all of the above
    OBSERVER = auto()  # sees the caller's arguments and the final error
