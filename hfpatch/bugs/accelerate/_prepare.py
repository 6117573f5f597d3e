"""The order of the fixes on prepare(), and on its methods for each kind of object."""

from enum import auto

from hfpatch.patching.stages import Stage

PREPARE = "accelerate.accelerator:Accelerator.prepare"
PREPARE_MODEL = "accelerate.accelerator:Accelerator.prepare_model"
PREPARE_LOADER = "accelerate.accelerator:Accelerator.prepare_data_loader"
PREPARE_OPTIMIZER = "accelerate.accelerator:Accelerator.prepare_optimizer"


class Prepare(Stage):
    """On all four."""

    QUANTIZED = auto()  # hides the device map, which the stages outside read
    FROZEN = auto()
    COPIES = auto()  # notes the library's own autocast
    SAMPLER = auto()
    OBSERVER = auto()  # sees each object that is really prepared
    PLACEMENT = auto()
    ONCE = auto()  # nothing inside runs for an object that is prepared already
    AUTOCAST = auto()
    OTHER_OBJECTS = auto()  # nothing inside sees what cannot be prepared
