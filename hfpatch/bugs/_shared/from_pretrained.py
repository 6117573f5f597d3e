"""The order of the fixes on a model's from_pretrained(), and on the step of it that loads the weights."""

from enum import auto

from hfpatch.patching.stages import Stage

FROM_PRETRAINED = "transformers.modeling_utils:PreTrainedModel.from_pretrained"
FROM_CONFIG = "transformers.modeling_utils:PreTrainedModel._from_config"
LOAD_WEIGHTS = "transformers.modeling_utils:PreTrainedModel._load_pretrained_model"


class FromPretrained(Stage):
    """On FROM_PRETRAINED and FROM_CONFIG."""

    OBSERVER = auto()  # sees the arguments that the library gets
    DTYPE_NAME = auto()
    ARGUMENTS = auto()  # of later releases
    OLD_CLASS = auto()  # notes how the constructor of such a class computes its values
    ANY_CLASS = auto()  # the same for all of the user's, so that the stage inside has nothing left to do
    OLD_ARGUMENTS = auto()  # nothing inside sees one


class Weights(Stage):
    """On LOAD_WEIGHTS."""

    FROZEN = auto()
    SUBCLASS = auto()
    SHARED_BIAS = auto()  # sees the names that the library gets
    GAMMA_AND_BETA = auto()  # renames the model's own modules meanwhile
    REFUSAL = auto()
    PREFIX = auto()
    LATER_NAMES = auto()  # nothing inside sees one
    OLD_CLASS = auto()  # finishes what its constructor has left out
    ANY_CLASS = auto()  # fills in what the checkpoint lacks under any name
