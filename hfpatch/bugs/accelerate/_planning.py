"""The order of the fixes on the functions that plan a device map."""

from enum import auto

from hfpatch.patching.stages import Stage

PLAN = "accelerate.utils.modeling:infer_auto_device_map"
BALANCE = "accelerate.utils.modeling:get_balanced_memory"


class Planner(Stage):
    """On PLAN."""

    SPEED = auto()  # gives the library's own plan, sooner
    BUDGETS = auto()  # those that the library would refuse
    ROOT_BUFFERS = auto()  # completes each plan, also those that are tried further out
    SIZES = auto()
    TIES = auto()  # repairs the plan that has the right sizes
    MODEL = auto()  # what all of the above see of the model
    ARGUMENTS = auto()
    OBSERVER = auto()  # sees the caller's arguments and the final plan


class Balancer(Stage):
    """On BALANCE."""

    SPEED = auto()
    FLAT_MODEL = auto()  # takes the function's place
    GPUS = auto()  # renumbers them
    SHARES = auto()  # works with the sizes of the installed version
    SIZES = auto()  # notes the caller's model and the final shares
    ARGUMENTS = auto()
    SKIP = auto()  # nothing inside runs
