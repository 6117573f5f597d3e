"""The order of the fixes on the function behind load_state()."""

from enum import auto

from hfpatch.patching.stages import Stage

LOAD_STATE = "accelerate.checkpointing:load_accelerator_state"


class Resuming(Stage):
    """On LOAD_STATE."""

    MODELS = auto()  # gets stand-ins for the final list of them
    STEP = auto()
    RANDOM_STATE = auto()
    DUPLICATES = auto()  # makes the lists as long as the checkpoint's
    GUARD = auto()  # allows the classes of all the objects
    SCHEDULERS = auto()  # adds those that prepare() has forgotten
