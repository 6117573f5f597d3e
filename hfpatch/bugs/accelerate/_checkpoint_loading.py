"""The order of the fixes on load_checkpoint_in_model(), and on what it calls for each file and tensor."""

from enum import auto

from hfpatch.patching.stages import Stage

LOAD_CHECKPOINT = "accelerate.utils.modeling:load_checkpoint_in_model"
READ_SHARD = "accelerate.utils.modeling:load_state_dict"
OFFLOAD_WEIGHT = "accelerate.utils.offload:offload_weight"
SET_TENSOR = "accelerate.utils.modeling:set_module_tensor_to_device"


class Loading(Stage):
    """On LOAD_CHECKPOINT, READ_SHARD and OFFLOAD_WEIGHT."""

    READER = auto()  # reads the file in the library's place
    VALUES = auto()  # sees only the keys that the model has
    TIES = auto()  # of what has been loaded
    KEYS = auto()  # finds out what is left without a value, once it is tied
    DEVICE_MAP = auto()  # sees the caller's own map
    FORMAT = auto()  # of a file or of a tensor
    GUARD = auto()  # nothing inside reads a file unchecked
    OBSERVER = auto()  # sees the caller's arguments and the final error


class Setting(Stage):
    """On SET_TENSOR."""

    ATTRIBUTES = auto()  # sets a stand-in, so the others must be done with the names
    CAST = auto()
    KEPT_DTYPE = auto()
    FROZEN = auto()
    TIES = auto()  # may use a copy that is there already
    INTEGERS = auto()
    CHECK = auto()  # nothing inside gets a key or a shape that does not fit
    PLACEHOLDER = auto()  # casts what has been left empty
